// The `docker` provider under gVisor, whose kernel cannot be handed the host's descriptors.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { test } from 'node:test';

import { assertHas, cli, defer, killBelow, needsProgram, startService, tempDir, until, writeConfig } from '../../lib/harness.js';
import { read } from '../../lib/preview.js';
import { createWorkspace } from '../../lib/workspace.js';
import { stopServer } from '../../lib/servers.js';
import { needsDocker, rootFiles, runInDocker, startDocker } from '../../lib/dockerd.js';

const md5 = (bytes) => createHash('md5').update(bytes).digest('hex');

test('gVisor', { skip: needsDocker.skip || needsProgram('runsc').skip }, async (t) => {
  const engine = await startDocker(t);
  await engine.load('git', rootFiles(t, ['/usr/bin/git']));
  const docker = { host: engine.host, image: 'git', runtime: 'runsc' };
  const large = randomBytes(3 << 20);

  await t.test('it keeps the result contract', async (t) => {
    const { status, stdout } = await cli(t, ['conform', '--provider', 'docker', '--config', writeConfig(t, { docker })]);
    assert.equal(status, 0, stdout);
  });

  await t.test('a command meets its kernel, and cannot reach our processes', async (t) => {
    const script = `uname -r; whoami; grep '^CapPrm' /proc/self/status; kill -9 -1
      for pid in 1 2; do kill -0 $pid || echo >/proc/$pid/fd/1 || echo safe; done >/dev/stdout`;
    assertHas(await runInDocker(t, docker, script), {
      exit_code: 0, stdout: /^4\.4\.0\nsandbox\nCapPrm:\t0+\nsafe\nsafe\n$/, isolation: { runtime: 'runsc', limits: 'rlimits' },
    });
  });

  await t.test('memory and processes are limited', async (t) => {
    const [hungry, forking] = await Promise.all([
      runInDocker(t, docker, 'cat /dev/zero >/tmp/a; true', { flags: ['--memory', '64M'] }),
      runInDocker(t, docker, 'sleep 9 & sleep 9 & sleep 9 & echo forked', { flags: ['--processes', '2'] }),
    ]);
    assertHas(hungry, { ending: 'out_of_memory' });
    assertHas(forking, { exit_code: 2, stdout: '', stderr: /can't fork/ });
  });

  await t.test('allowed hosts are reached, several at once, and no others', async (t) => {
    const server = http.createServer((request, response) => response.end(large));
    await once(server.listen(0, '127.0.0.2'), 'listening');
    defer(t, () => stopServer(server));
    const host = `127.0.0.2:${server.address().port}`;
    const script = `for i in 1 2 3; do wget -qO- ${host} | md5sum & done; wait; wget -qO- 127.0.0.3`;
    assertHas(await runInDocker(t, docker, script, { flags: ['--allow-host', host], egress: [host] }), {
      stdout: `${md5(large)}  -\n`.repeat(3), stderr: /403/,
    });
  });

  await t.test('a test report comes out, and decides a verdict', async (t) => {
    const dir = tempDir(t, {
      '.github/ranproof.yml': 'tasks: {test: {run: "cat answer >out.tap; ! grep -q not answer", report: out.tap}}\npull_request: [test]\n',
      answer: 'not ok 1 - sums\n1..1\n',
      'fix.patch': '--- a/answer\n+++ b/answer\n@@ -1,2 +1,2 @@\n-not ok 1 - sums\n+ok 1 - sums\n 1..1\n',
    });
    const args = ['--provider', 'docker', '--config', writeConfig(t, { docker }), '--dir', dir, '--patch', `${dir}/fix.patch`];
    const { stdout, stderr } = await cli(t, ['verify', '--json', ...args]);
    assert.ok(stdout, stderr);
    assertHas(JSON.parse(stdout).verdicts[0], { verdict: 'fixes', tests: { fixed: ['sums'] } });
  });

  const service = await startService(t, { docker, tasks: { dev: { run: 'httpd -f -p 3000', port: 3000 } } });

  await t.test('a preview is served, and cancelled', async () => {
    const workspace = await createWorkspace(service);
    await workspace.put('page', large);
    const serving = await workspace.submit({ provider: 'docker', tasks: ['dev'] });
    const { preview_url: url } = await service.watch(serving, (now) => now.preview_url);
    await until(async () => (await read(url, '/page')).status === 200, 'the page to be served');
    const pages = await Promise.all([1, 2, 3].map(() => read(url, '/page')));
    assert.deepEqual(pages.map(({ bytes }) => md5(bytes)), Array(3).fill(md5(large)));
    await service.call('POST', `/v1/runs/${serving.id}/cancel`);
    assertHas(await service.finish(serving), { ending: 'cancelled' });
  });

  for (const [what, code, kill] of [
    ['container', 'sandbox_died', async () => engine.call('POST', `/containers/${(await engine.containers())[0].Id}/kill`)],
    ['driver', 'plugin_crashed', () => assert.ok(killBelow(service.pid, /ranproof-service docker /))],
  ]) {
    await t.test(`a run whose ${what} is killed is lost, and leaves no container`, async () => {
      await engine.emptied();
      const running = await service.submit({ provider: 'docker', command: 'echo up; sleep 600' });
      await service.watch(running, (now) => now.stdout);
      await kill();
      assertHas(await service.finish(running), { ending: 'lost', reason: { code } });
      await engine.emptied();
    });
  }
});
