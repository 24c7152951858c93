// The e2b provider, against the stand-in in tests/simulators/e2b.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { describe, test } from 'node:test';

import { startE2b } from '../../simulators/e2b/index.js';
import { assertConforms } from '../../lib/conform.js';
import {
  assertHas, cli, defer, isRoot, readTree, startApp, startService, tempDir, unless, until, writeConfig,
} from '../../lib/harness.js';
import { git, gitDir } from '../../lib/verify.js';

const CREATE = /^POST \/v2\/sandboxes$/;
const START = / ranproof start$/;
const READ = / ranproof read \d+ \d+$/;

/** A stand-in, and settings that aim at it alone. When the test ends, no sandbox may be left. */
async function startStandIn(t, settings) {
  const e2b = await startE2b();
  defer(t, async () => {
    const left = e2b.sandboxes.filter(({ gone }) => !gone);
    await e2b.close();
    assert.deepEqual([left.length, e2b.violations], [0, []]);
  });
  const keyFile = path.join(tempDir(t, { key: `${e2b.key}\n` }), 'key');
  e2b.config = {
    e2b: { api_key_file: keyFile, poll_interval: '50ms', ...settings, api_url: e2b.url, sandbox_url: e2b.url },
  };
  return e2b;
}

/** `finish` and `run` also wait until the sandbox has been deleted. */
function connect(e2b, service, source) {
  const submit = (request) => service.submit({ provider: 'e2b', ...source, ...request });
  const finish = async (run) => {
    const result = await service.finish(run);
    await until(() => e2b.sandboxes.every(({ gone }) => gone), 'the sandbox to be deleted');
    return result;
  };
  const begin = async (command) => {
    const run = await submit({ command: `echo a; ${command}` });
    return service.watch(run, ({ stdout }) => stdout === 'a\n');
  };
  return { e2b, service, begin, finish, run: async (request) => finish(await submit(request)) };
}

async function startBoth(t, settings, config) {
  const e2b = await startStandIn(t, settings);
  return connect(e2b, await startService(t, { ...e2b.config, ...config }));
}

function runCli(t, e2b, command, ...args) {
  return cli(t, [command, '--provider', 'e2b', '--config', writeConfig(t, e2b.config), ...args]);
}

async function refusal(t, e2b) {
  const { status, stdout } = await runCli(t, e2b, 'run', '--dir', tempDir(t), '--json', '--', 'true');
  const run = JSON.parse(stdout);
  assertHas({ status, ...run }, { status: 125, provider: 'e2b', ending: 'not_started' });
  return run.reason;
}

describe('e2b', { concurrency: 4, skip: unless(isRoot, 'the stand-in needs root, as a sandbox has') }, () => {
  test('the result contract', async (t) => {
    const e2b = await startStandIn(t, { jobs: 4 });
    await assertConforms(t, 'e2b', ['--config', writeConfig(t, e2b.config)], { sandbox: 'namespaces', seccomp: true });
  });

  test('a rate limit is waited out, and named if it lasts', async (t) => {
    const e2b = await startStandIn(t);
    e2b.inject(CREATE, { status: 429, times: 2 });
    assertHas(await runCli(t, e2b, 'run', '--dir', tempDir(t), '--', 'true'), { status: 0 });
    e2b.inject(CREATE, { status: 429, times: Infinity });
    assertHas(await refusal(t, e2b), { code: 'e2b_rate_limited', message: /try again later/ });
  });

  test('git works in a linked worktree', async (t) => {
    const dir = path.join(tempDir(t), 'linked');
    git(gitDir(t, { a: 'one\n' }), 'worktree', 'add', '-qb', 'topic', dir);
    const result = await runCli(t, await startStandIn(t), 'run', '--dir', dir, '--', 'git', 'status', '-sb');
    assertHas(result, { status: 0, stdout: '## topic\n' });
  });

  test('the CLI sends a directory, and leaves it as it was', async (t) => {
    const e2b = await startStandIn(t);
    const files = { 'a/b.txt': 'one\n', '.github/ranproof.yml': 'tasks: {show: "cat a/b.txt; rm -r a; exit 3"}' };
    const dir = tempDir(t, files);
    const { status, stdout } = await runCli(t, e2b, 'run', '--dir', dir, '--task', 'show');
    assert.deepEqual([status, stdout, readTree(dir)], [3, 'one\n', files]);
  });

  test('a preview is refused before any sandbox is made', async (t) => {
    const e2b = await startStandIn(t);
    const dir = tempDir(t, { '.github/ranproof.yml': 'tasks: {dev: {run: "true", port: 3000}}' });
    assertHas(await runCli(t, e2b, 'run', '--dir', dir, '--task', 'dev'), { status: 125, stderr: /no previews/ });
    assert.deepEqual(e2b.sandboxes, []);
  });

  test('the CLI verifies a patch', async (t) => {
    const e2b = await startStandIn(t);
    const patch = path.join(tempDir(t, { fix: '--- a/a\n+++ b/a\n@@ -1 +1 @@\n-bad\n+good\n' }), 'fix');
    const flags = ['--dir', tempDir(t, { a: 'bad\n' }), '--patch', patch, '--json'];
    const { stdout } = await runCli(t, e2b, 'verify', ...flags, '--', 'grep', 'good', 'a');
    assertHas(JSON.parse(stdout).verdicts[0], { verdict: 'fixes' });
  });

  test('a refused key, a missing template and a failed upload start nothing', async (t) => {
    const e2b = await startStandIn(t);
    e2b.inject(/^POST \/files/, { status: 400 });
    assertHas(await refusal(t, e2b), { code: 'e2b_refused', message: /cannot upload/ });
    assertHas(e2b.sandboxes[0], { gone: true });
    e2b.config.e2b.template = 'absent';
    assertHas(await refusal(t, e2b), { code: 'e2b_refused', message: /'absent' not found/ });
    e2b.key = 'another';
    assertHas(await refusal(t, e2b), { code: 'e2b_key_refused', message: /e2b.api_key_file/ });
  });

  test('a private repository arrives with no token, and with no other commit', async (t) => {
    const e2b = await startStandIn(t);
    const { repo, service } = await startApp(t, { config: e2b.config });
    const { run } = connect(e2b, service, { repo: repo.fullName });
    const first = await run({ command: 'cat a.txt; git rev-parse HEAD' });
    assertHas(first, { exit_code: 0, stdout: `one\n${first.commit}\n` });
    repo.commit({ 'a.txt': 'two\n' });
    assertHas(await run({ command: 'cat a.txt' }), { exit_code: 0, stdout: 'two\n' });
    const sent = Buffer.concat(e2b.sandboxes[1].received).toString('latin1');
    assert.ok(!/ghs_\w{20}|x-access-token/.test(sent) && !sent.includes(`refs/ranproof/${first.commit}`));

    const { json: { id } } = await service.call('POST', '/v1/workspaces', { repo: repo.fullName });
    assertHas(await run({ repo: undefined, workspace: id, command: 'echo three >>a.txt' }), { changes: { applied: true } });
    assert.equal(await (await service.fetch(`/v1/workspaces/${id}/files/a.txt`)).text(), 'two\nthree\n');

    repo.commit({ '.github/ranproof.yml': 'checkout: {lfs: true}' });
    assertHas(await run({ command: 'true' }), { ending: 'not_started', reason: { code: 'unsupported', message: /LFS/ } });
  });

  test('a sandbox is offline unless a step names hosts, and then reaches only those', async (t) => {
    const server = http.createServer((request, response) => response.end('hello'));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    defer(t, () => server.close());
    const host = `127.0.0.1:${server.address().port}`;
    const { e2b, run } = await startBoth(t, {}, { egress: [host] });
    const command = `curl -sf ${host} && curl -sf unlisted.invalid`;
    assertHas(await run({ command }), { exit_code: 7, stdout: '' });
    const { steps } = await run({ command, allow_hosts: [host] });
    assertHas(steps[0], { stdout: 'hello', contacted_hosts: [host], denied_hosts: ['unlisted.invalid:80'] });
    e2b.sandboxes.forEach(({ settings }, i) => {
      assertHas(settings, { allow_internet_access: i === 1, network: { allowPublicTraffic: false } });
    });
  });

  test('a restart picks the run up again, and it can be cancelled', async (t) => {
    const { e2b, service, begin, finish } = await startBoth(t);
    const run = await begin('sleep 1; echo b; sleep 300');
    await service.restart('SIGKILL');
    await service.watch(run, ({ stdout }) => stdout === 'a\nb\n');
    await service.call('POST', `/v1/runs/${run.id}/cancel`);
    assertHas(await finish(run), { ending: 'cancelled', stdout: 'a\nb\n' });
    assert.equal(e2b.sandboxes.length, 1);
  });

  test('a cancel is passed on before a backlog of output has been read', async (t) => {
    const backlog = 16 << 20;
    const { e2b, service, finish } = await startBoth(t, {}, { limits: { stream_output: '32M' } });
    const unreadable = e2b.inject(READ, { status: 502, times: Infinity });
    const run = await service.submit({ provider: 'e2b', command: `head -c ${backlog} /dev/zero; sleep 300` });
    const written = () => fs.statSync(e2b.sandboxes[0].resolve('ranproof/events'), { throwIfNoEntry: false })?.size;
    await until(() => e2b.sandboxes.length && written() > backlog, 'the backlog');
    await service.call('POST', `/v1/runs/${run.id}/cancel`);
    unreadable.times = 0;
    assertHas(await finish(run), { ending: 'cancelled', stdout_bytes: backlog });
    const [before, after] = Buffer.concat(e2b.sandboxes[0].received).toString('latin1').split('"cancel"]');
    const offsets = [...before.matchAll(/"read","(\d+)"/g)].map(([, offset]) => Number(offset));
    assert.ok(after && offsets.at(-1) < backlog / 2, `it first read from ${offsets}`);
  });

  test('lost answers neither start a command twice nor spoil its output', async (t) => {
    const { e2b, service, finish } = await startBoth(t);
    const faults = [
      e2b.inject(START, { cut: 'abruptly' }), e2b.inject(START, { cut: 'cleanly' }),
      e2b.inject(READ, { cut: 'abruptly' }), e2b.inject(/ read [1-9]\d* \d+$/, { status: 502 }),
    ];
    const undeletable = e2b.inject(/^DELETE/, { status: 503, times: Infinity });
    const starts = () => e2b.sandboxes[0].received.filter((body) => body.includes('"start"]')).length;
    const result = await service.run({ provider: 'e2b', command: 'seq 1000000; exit 3' });
    const events = e2b.sandboxes[0].read('ranproof/events');
    undeletable.times = 0;
    await finish(result);
    assertHas(result, { exit_code: 3, stdout_bytes: 6_888_896 });
    assert.equal(String(await service.bytes(result, 'stdout')), Array.from({ length: 1e6 }, (_, i) => `${i + 1}\n`).join(''));
    assert.deepEqual([starts(), faults.filter(({ times }) => times)], [3, []]);
    assert.equal(events.match(/^1 job-started/gm).length, 1);
  });

  test('a sandbox is renewed, and given up once its streams have long been cut', async (t) => {
    const { e2b, begin, finish } = await startBoth(t, { grace: '1s' });
    const run = await begin('sleep 300');
    await until(() => e2b.sandboxes[0].renewals > 1, 'renewals');
    e2b.inject(READ, { cut: 'cleanly', times: Infinity });
    assertHas(await finish(run), { ending: 'lost', stdout: 'a\n', reason: { code: 'e2b_stream_cut' } });
  });

  test('a run is lost with its sandbox or its supervisor, and is not run again', async (t) => {
    const { e2b, begin, finish } = await startBoth(t);
    const expired = await begin('sleep 300');
    await e2b.sandboxes[0].destroy();
    assertHas(await finish(expired), { ending: 'lost', stdout: 'a\n', reason: { code: 'e2b_sandbox_gone' } });
    const killed = await begin('sleep 300');
    process.kill(Number(e2b.sandboxes[1].read('ranproof/pid')), 'SIGKILL');
    assertHas(await finish(killed), { ending: 'lost', stdout: 'a\n', reason: { code: 'runner_lost' } });
    assert.equal(e2b.sandboxes.length, 2);
  });
});
