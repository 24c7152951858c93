// The proxy. Every address here is on loopback, or in a network namespace that leads nowhere.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { test } from 'node:test';

import { childrenOf, isRoot, needs, processesWith, until, which } from '../lib/harness.js';
import {
  MiB, asUser, directory, encodeJob, host, outputOf, record, runStep, serve, start,
} from './supervisor.js';

const CURL = 'curl -sS --noproxy ""';
const hello = (request, response) => response.end('hello\n');
const named = (hosts) => ({ job: { 'private-host': hosts } });

/** A step that sends these bytes to the proxy, and prints the answer. */
function raw(stdin, allowed) {
  const script = 'exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}; cat >&3; cat <&3';
  return { arg: ['bash', '-c', script], stdin, 'allow-host': allowed };
}

test('a step that names no host has no proxy, no route and no resolver', async () => {
  const sh = 'env | grep -i proxy; tail -qn +2 /proc/net/tcp /proc/net/route; grep hosts /etc/nss*';
  assert.equal(await outputOf(sh), 'hosts: files\n');
});

for (const [who, need, user] of [['', {}, () => ({})], [' as an ordinary user', needs({ root: isRoot }), asUser]]) {
  test(`an allowed host is reached by HTTP and CONNECT, and reported once${who}`, need, async (t) => {
    const server = await serve(t, hello);
    const sh = `curl -sS -U u:p -H 'Host: other' '${server.url}/a?b'; curl -sSp ${server.url}/c`;
    const step = await runStep({ sh, 'allow-host': server.host }, { ...named(server.host), ...user() });
    assert.deepEqual([step.stdout, step.contacted, step.denied], ['hello\nhello\n', [server.host], []]);
    const [{ url, headers }] = server.requests;
    assert.deepEqual([url, headers.host, headers.connection], ['/a?b', server.host, 'close']);
    assert.deepEqual(Object.keys(headers).filter((name) => name.startsWith('proxy')), []);
  });
}

test('large bodies pass both ways', async (t) => {
  const server = await serve(t, (request, response) => request.pipe(response));
  const send = `--data-binary @/tmp/f ${server.url} | sha256sum`;
  const sh = `head -c 20M /dev/zero > /tmp/f; curl -sS ${send}; curl -sSp ${send}`;
  const sum = createHash('sha256').update(Buffer.alloc(20 * MiB)).digest('hex');
  const output = await outputOf({ sh, 'allow-host': '*' }, named(server.host));
  assert.equal(output, `${sum}  -\n`.repeat(2));
});

test('another host or port is denied, and so is going round the proxy', async (t) => {
  const server = await serve(t, hello);
  const sh = `curl -sS ${server.url}; curl -sSp ${server.url}; curl -sS --noproxy '*' ${server.url}`;
  for (const allowed of [`127.0.0.3:${server.port}`, '127.0.0.2:1', '127.0.0.2']) {
    const step = await runStep({ sh, 'allow-host': allowed }, named('127.0.0.2'));
    assert.equal(step.stdout, `ranproof: cannot reach ${server.host}: this step does not allow it\n`);
    assert.match(step.stderr, /403.*\n.*\(7\)/);
    assert.deepEqual([step.contacted, step.denied], [[], [server.host]]);
  }
  assert.equal(server.requests.length, 0);
});

test('a private address is refused unless the operator has named the host', async (t) => {
  const { port, requests } = await serve(t, hello, '127.0.0.1');
  const ask = (name, hosts) => outputOf({ sh: `${CURL} http://${name}:${port}`, 'allow-host': '*' }, named(hosts));
  for (const name of ['localhost', '127.0.0.1', '[::ffff:127.0.0.1]']) {
    assert.match(await ask(name, ['*', '127.0.0.2', 'localhost:1']), /its address is private/);
  }
  assert.equal(requests.length, 0);
  assert.equal(await ask('localhost', 'localhost'), 'hello\n');
  assert.equal(await ask('LocalHost', `localhost:${port}`), 'hello\n');
});

test('a request that is malformed, or spells a host oddly, goes nowhere', async (t) => {
  const { port, requests } = await serve(t, hello, '127.0.0.1');
  const targets = ['localhost\0.x', 'localhost\n', 'x@localhost', '0x7f.1', '2130706433', '*'];
  const heads = targets.map((name) => `CONNECT ${name}:${port} HTTP/1.1`);
  for (const head of [...heads, 'GET / HTTP/1.1', 'CONNECT localhost HTTP/1.1', 'x'.repeat(40_000)]) {
    const step = await runStep(raw(`${head}\r\n\r\nGET / HTTP/1.0\r\n\r\n`, '*'), named('localhost'));
    assert.match(step.stdout, /^HTTP\/1.1 400 /, head);
    assert.deepEqual([...step.contacted, ...step.denied], []);
  }
  assert.equal(requests.length, 0);
});

test('a control byte in a request goes nowhere, even if the host is allowed', async (t) => {
  const server = await serve(t, hello);
  const heads = [
    `GET ${server.url}/\x01 HTTP/1.1`,
    `GET ${server.url}/ HTTP/1.1\r\nAccept: x\nHost: other`,
    `CONNECT ${server.host} HTTP/1.1\r\nAccept: \0`,
    ...['\0', '\t', '\x7f'].map((byte) => `CONNECT a${byte}.pkg.test:80 HTTP/1.1`),
  ];
  for (const head of heads) {
    const step = await runStep(raw(`${head}\r\n\r\nGET / HTTP/1.0\r\n\r\n`, server.host), named(server.host));
    assert.match(step.stdout, /^HTTP\/1.1 400 [^]*ranproof: cannot reach anything/, head);
    assert.deepEqual([...step.contacted, ...step.denied], []);
  }
});

test('only so many hosts are reported', async (t) => {
  const { port } = await serve(t, hello);
  const sh = `curl -sS 'http://127.0.[1-2].[1-150]:${port}' | grep -c 'does not allow'`;
  const step = await runStep({ sh, 'allow-host': '127.0.0.2' });
  assert.deepEqual([step.stdout, step.denied.length], ['300\n', 256]);
});

test('the proxy holds no privilege, its parser less, and both end with the step', async () => {
  const running = start({ flags: ['--lifeline'] });
  running.child.stdin.write(encodeJob(raw('GET ', '127.0.0.2')));
  const family = () => childrenOf(running.child.pid).slice(1).flatMap((proxy) =>
    childrenOf(proxy).flatMap((relay) => childrenOf(relay).flatMap((parser) => [proxy, relay, parser])));
  const status = (pid) => fs.readFileSync(`/proc/${pid}/status`, 'utf8');
  const filters = (pid) => Number(/Seccomp_filters:\t(\d+)/.exec(status(pid))[1]);
  try {
    await until(() => family().length === 3, 'a parser');
    const [proxy, , parser] = family();
    await until(() => filters(parser) === filters(process.pid) + 2, 'it to be confined');
    assert.match(status(proxy), /^Uid:\t[1-9][^]*^CapPrm:\t0+$/m);
  } finally {
    running.child.stdin.end();
    await running.ended();
  }
  await until(() => processesWith(running.scratch).length === 0, 'them to end');
});

/** A process in namespaces of its own that lasts as long as the test. */
async function island(t, script) {
  const child = spawn('unshare', ['-n', '-m', process.execPath, '-e', `${script}; process.stdin.resume()`]);
  t.after(() => child.kill());
  await record(child.stdout).sees('ready');
  return { pid: child.pid, enter: ['nsenter', '-t', String(child.pid), '-n', '-m'] };
}

const islands = needs({ root: isRoot, ip: which('ip'), nsenter: which('nsenter') });

/**
 * Two machines on one link, each with a server that gives its name. `near` is 11.0.0.1, has these
 * files in /etc, and runs `script` too. `far` is its neighbour 11.0.0.2, and its way to 12.0.0.2 and
 * 10.0.0.2. Returns the options that run a supervisor on `near`.
 */
async function network(t, files, script = '') {
  const server = (name) =>
    `require('http').createServer((q, r) => r.end('${name}')).listen(80, '0.0.0.0', () => console.log('ready'))`;
  const [near, far] = await Promise.all([island(t, `${script}; ${server('near')}`), island(t, server('far'))]);
  const up = (device, last) => `ip addr add 11.0.0.${last}/24 dev ${device}; ip link set ${device} up; ip link set lo up`;
  // The machine's own cache of names, if it has one, is not to be asked.
  host([...near.enter, 'sh', '-ec', `ip link add near type veth peer name far netns ${far.pid}
    ${up('near', 1)}; ip route add default via 11.0.0.2
    [ ! -d /run/nscd ] || mount -t tmpfs none /run/nscd
    cd ${directory(files)}; for f in *; do mount --bind $f /etc/$f; done`]);
  host([...far.enter, 'sh', '-ec', `${up('far', 2)}; ip addr add 12.0.0.2 dev far; ip addr add 10.0.0.2 dev far`]);
  return { under: near.enter };
}

test('names match on labels, and lead only to public addresses off our own links', islands, async (t) => {
  const near = await network(t, {
    'nsswitch.conf': 'hosts: files\n',
    hosts: `12.0.0.2 a.b.pkg.test pkg.test evilpkg.test
      11.0.0.1 own.pkg.test\n11.0.0.2 link.pkg.test named.pkg.test\n10.0.0.2 lan.pkg.test\n`,
  });
  const names = ['a.b.pkg', 'pkg', 'evilpkg', 'own.pkg', 'link.pkg', 'lan.pkg', 'none.pkg', 'named.pkg'];
  const sh = names.map((name) => `curl -s -o /dev/null -w '%{http_code} ' ${name}.test`).join('\n');
  const step = await runStep({ sh, 'allow-host': '*.pkg.test' }, { ...near, ...named('named.pkg.test') });
  assert.equal(step.stdout, '200 403 403 403 403 403 502 200 ');
  assert.deepEqual(step.contacted, ['a.b.pkg.test:80', 'named.pkg.test:80']);
  assert.deepEqual(step.denied, names.slice(1, 6).map((name) => `${name}.test:80`));
});

test('a name is resolved once, and only if it is allowed', islands, async (t) => {
  const log = `${directory({ log: '' })}/log`;
  // It logs each question for an IPv4 address. A name is `far` the first time, and then `near`.
  const resolver = `const seen = new Set(), socket = require('dgram').createSocket('udp4');
    socket.on('message', (query, from) => {
      const end = query.indexOf(0, 12) + 5, name = query.toString('latin1', 13, 13 + query[12]);
      const wanted = query.readUInt16BE(end - 4) === 1;
      const answer = [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4, ...(seen.has(name) ? [11, 0, 0, 1] : [12, 0, 0, 2])];
      const head = [query[0], query[1], 0x81, 0x80, 0, 1, 0, Number(wanted), 0, 0, 0, 0];
      if (wanted) require('fs').appendFileSync('${log}', name + ' ');
      if (wanted) seen.add(name);
      socket.send(Buffer.from([...head, ...query.subarray(12, end), ...(wanted ? answer : [])]), from.port, from.address);
    }).bind(53)`;
  const files = { 'nsswitch.conf': 'hosts: dns\n', 'resolv.conf': 'nameserver 127.0.0.1\noptions timeout:30\n' };
  const sh = 'curl -sS a.pkg.test; curl -sSp b.pkg.test; curl -s -o /dev/null c.test; echo; curl -sS a.pkg.test';
  const output = await outputOf({ sh, 'allow-host': '*.pkg.test' }, await network(t, files, resolver));
  assert.match(output, /^farfar\n.*its address is private/);
  assert.equal(fs.readFileSync(log, 'utf8'), 'a b a ');
});
