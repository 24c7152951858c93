import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';

import {
  assertHas, cli, defer, killBelow, needsInSandbox, startApp, startCli, startService, tempDir, until,
} from '../../lib/harness.js';
import { read, startPreview, startSite, untilListening } from '../../lib/preview.js';

const withNode = needsInSandbox('node');
const CONFIG = 'tasks: {dev: {run: sleep 600, port: 3000}}';
// /proc hides the process that answers the door. It is the command's first grandchild.
const STOP_DOOR = 'kill -STOP $(($$ + 2)); echo $?';

function head(url, route, ...fields) {
  return [`GET ${route} HTTP/1.1`, `Host: ${new URL(url).host}`, ...fields, '', ''].join('\r\n');
}

/** One connection to the previews' listener. `text` is all that has come. */
function connect(url) {
  const socket = net.connect(new URL(url).port, '127.0.0.1').setEncoding('utf8');
  const peer = { socket, text: '', closed: once(socket, 'close').then(() => peer.text) };
  socket.on('data', (text) => (peer.text += text));
  return peer;
}

function converse(url, text) {
  const { socket, closed } = connect(url);
  socket.write(text);
  return closed;
}

const raw = (text) => `/raw/${encodeURIComponent(text)}`;
const UPGRADE = ['Connection: Upgrade', 'Upgrade: websocket'];

/** Asks for a WebSocket, and keeps the connection. Resolves to it, with the answer's `status`. */
async function upgrade(t, url) {
  const peer = connect(url);
  defer(t, () => peer.socket.destroy());
  peer.socket.write(head(url, '/', ...UPGRADE));
  await once(peer.socket, 'data');
  return Object.assign(peer, { status: Number(peer.text.split(' ')[1]) });
}

/** Opens WebSockets until one is refused, or there are more than any share. */
async function takeShare(t, url) {
  const held = [];
  for (let peer; held.length < 600 && (peer = await upgrade(t, url)).status === 101;) held.push(peer);
  return held;
}

/** Connects until the listener's queue is full. A connection stays queued after it is closed. */
async function fillQueue(socketPath) {
  await assert.rejects(async () => {
    for (;;) {
      const socket = net.connect(socketPath);
      await once(socket, 'connect');
      socket.destroy();
    }
  }, { code: 'EAGAIN' });
}

test('previews', withNode, async (t) => {
  const service = await startService(t);
  const [a, b] = await Promise.all([startSite(t, service, 'a'), startSite(t, service, 'b', 'localhost')]);
  const bearer = `Authorization: Bearer ${service.token}`;
  const lastToB = head(b.url, '/', 'Connection: close');

  await t.test('each has its own host name, though their ports are the same', async () => {
    assert.match(a.url, /^http:\/\/[0-9a-f]{60}\.localhost:\d+\/$/);
    assertHas(JSON.parse((await read(a.url)).text), { name: 'a', headers: { host: new URL(a.url).host } });
    assertHas(JSON.parse((await read(b.url)).text), { name: 'b' });
  });

  await t.test('a link cannot be made from an id, or from another link', async () => {
    const [ours, theirs] = [a, b].map(({ url }) => new URL(url).hostname);
    const hosts = [theirs.slice(0, 28) + ours.slice(28), `${theirs.slice(0, 28)}.localhost`, `${ours}.example`, 'localhost'];
    for (const host of hosts) assertHas(await read(a.url, '/', { headers: { host } }), { status: 404 });
  });

  await t.test("the service's tokens do not pass, and the application's do", async () => {
    const seen = async (headers) => (await read(a.url, '/', { headers })).text;
    const ours = { authorization: `Bearer ${service.token}`, cookie: `t=${service.token}`, 'proxy-authorization': 'Basic eA==' };
    assert.doesNotMatch(await seen(ours), /authorization|cookie/);
    assertHas(JSON.parse(await seen({ authorization: 'Bearer mine' })), { headers: { authorization: 'Bearer mine' } });
  });

  await t.test('every request on a kept connection is routed and filtered', async () => {
    const chunked = `${head(a.url, '/echo', 'Transfer-Encoding: chunked')}2;x\r\nhi\r\n0\r\n\r\n`;
    const bodiless = head(a.url, '/').replace('GET', 'HEAD');
    const refused = head(a.url, '/refuse', ...UPGRADE);
    const text = await converse(a.url, chunked + head(a.url, '/', bearer) + bodiless + refused + lastToB);
    assert.deepEqual(text.match(/^HTTP\S+ \d+|^hi|"name":"."/gm).map((each) => each.replace('HTTP/1.1 ', '')),
      ['200', 'hi', '200', '"name":"a"', '200', '403', '200', '"name":"b"']);
    assert.ok(!text.includes(service.token));
  });

  await t.test('one cannot answer for another', async () => {
    const twice = raw('HTTP/1.1 204 No Content\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nforged');
    const text = await converse(a.url, head(a.url, twice) + lastToB);
    assert.match(text, /"name":"b"/);
    assert.doesNotMatch(text, /forged/);
  });

  await t.test('cookies stay with one host, and the link out of referrers', async () => {
    const fields = 'Set-Cookie: k=v; DOMAIN=localhost; Path=/\r\nReferrer-Policy: unsafe-url';
    assertHas(await read(a.url, raw(`HTTP/1.1 204 No Content\r\n${fields}\r\n\r\n`)),
      { headers: { 'set-cookie': ['k=v; Path=/'], 'referrer-policy': 'same-origin' } });
  });

  await t.test('a large body streams both ways at once', async () => {
    const body = randomBytes(32 << 20);
    const { bytes } = await read(a.url, '/echo', { method: 'POST', body, headers: { connection: 'keep-alive', expect: '100-continue' } });
    assert.ok(bytes.equals(body));
  });

  await t.test('a doubtful request is refused', async () => {
    for (const request of [
      head(a.url, '/', 'Content-Length: 0', 'Transfer-Encoding: chunked'),
      head(a.url, '/', 'Content-Length: -1'),
      head(a.url, '/', 'Content-Length : 1'),
      head(a.url, '/', 'A: b\nC: d'),
      head(a.url, '/', `Host: ${new URL(b.url).host}`),
      head(a.url, b.url),
      `${head(a.url, '/echo', 'Transfer-Encoding: chunked')}${'f'.repeat(20)}\r\n`,
      `GET /${'x'.repeat(200_000)}`,
      '\r\n\r\n',
    ]) assert.match(await converse(a.url, request), /^HTTP\/1.1 400 /, request.slice(0, 200));
  });

  await t.test('a bad answer is a 502', async () => {
    for (const route of ['/hangup', raw('nonsense\r\n\r\n'), raw('HTTP/1.1 101 Unasked\r\n\r\n'),
      raw('HTTP/1.1 103 Sized\r\nContent-Length: 0\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n')]) {
      assertHas(await read(a.url, route), { status: 502 });
    }
  });

  await t.test('the link, and a WebSocket, end with the run', async () => {
    const peer = connect(a.url);
    peer.socket.write(head(a.url, '/', ...UPGRADE));
    await until(() => peer.text.startsWith('HTTP/1.1 101 '), 'the upgrade');
    peer.socket.write('ping');
    await until(() => peer.text.endsWith('\r\n\r\nping'), 'the echo');
    assertHas((await a.stop()).json, { ending: 'cancelled', preview_url: null });
    await peer.closed;
    assertHas(await read(a.url), { status: 410 });
    assertHas(await read(b.url), { status: 200 });
    assert.deepEqual(fs.readdirSync(path.join(service.dataDir, 'runner/doors')), [b.run.id]);
  });

  await t.test('a visitor is asked to wait, and an edit reaches the running task', async () => {
    const { url, workspace } = await startPreview(t, service, 'until [ -e site.js ]; do sleep 0.02; done; node site.js', {});
    assertHas(await read(url), { status: 503, headers: { refresh: '1' } });
    await workspace.put('site.js', "require('http').createServer((_, reply) => reply.end('up')).listen(3000)");
    await untilListening(url);
    assertHas(await read(url), { status: 200, text: 'up' });
  });
});

test('one preview cannot hold up the others', withNode, async (t) => {
  const service = await startService(t, { sandbox: { pool: 0 } });
  const [a, b, c] = await Promise.all(['a', 'b', 'c'].map((name) => startSite(t, service, name)));

  await t.test('by taking every connection', async (subtest) => {
    const [ofA, ofB] = [await takeShare(subtest, a.url), await takeShare(subtest, b.url)];
    assert.deepEqual([ofA.length, ofB.length], [512, 256]);
    assertHas(await read(a.url), { status: 503, headers: { 'retry-after': '1' }, text: /too many connections/ });
    assert.match(await converse(c.url, head(c.url, '/') + head(a.url, '/')), /"name":"c".*too many connections/s);
    for (const { socket } of ofA) socket.destroy();
    await untilListening(a.url);
  });

  // The queue is filled here as some thousands of visitors would fill it, only sooner.
  await t.test('by stopping its door', { timeout: 60_000 }, async (subtest) => {
    const { url, run } = await startPreview(subtest, service, `${STOP_DOOR}; sleep 600`, {});
    assertHas(await service.watch(run, ({ stdout }) => stdout), { stdout: '0\n' });
    await fillQueue(path.join(service.dataDir, 'runner/doors', run.id));
    assertHas(await read(url), { status: 503, text: /nothing is listening/ });
    assertHas(await read(a.url), { status: 200 });
  });
});

test('a crash leaves no door and no link', async (t) => {
  const service = await startService(t, { sandbox: { pool: 0 } });
  const doors = path.join(service.dataDir, 'runner/doors');
  const { url, run } = await startPreview(t, service, 'sleep 600', {});
  await service.watch(run, (now) => now.steps[0].state === 'running');
  assert.deepEqual(fs.readdirSync(doors), [run.id]);
  killBelow(service.pid, /ranproof-supervisor/);
  await service.finish(run);
  await service.stop('SIGKILL');
  await service.start({ RANPROOF_PREVIEWS_LISTEN: new URL(url).port });
  await until(() => fs.readdirSync(doors).length === 0, 'the door to be removed');
  assertHas(await read(url), { status: 404 });
});

test("the CLI prints the link, which is under the operator's domain", async (t) => {
  const service = await startService(t, { previews: { url: 'https://preview.example' } });
  const dir = tempDir(t, { '.github/ranproof.yml': CONFIG });
  const { child, done, output } = startCli(t, ['run', '--dir', dir, '--task', 'dev'],
    { env: { RANPROOF_URL: service.url, RANPROOF_TOKEN: service.token } });
  await until(() => output().stderr.endsWith('\n'), 'the link');
  assert.match(output().stderr, /the preview is at https:\/\/[0-9a-f]{60}\.preview\.example\/\n/);
  child.kill('SIGINT');
  await done;
});

test('where there are no previews, a task with a port is refused', async (t) => {
  const files = { '.github/ranproof.yml': CONFIG };
  const { service } = await startApp(t, { files });
  assertHas(await service.run({ repo: 'owner/project', tasks: ['dev'], provider: 'actions' }),
    { ending: 'not_started', reason: { code: 'no_previews' }, preview_url: null });
  assertHas(await cli(t, ['run', '--dir', tempDir(t, files), '--task', 'dev']),
    { status: 125, stderr: /'dev' has a port, and there are no previews here/ });
});
