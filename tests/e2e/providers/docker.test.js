// The `docker` provider, against a real engine.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { test } from 'node:test';

import { assertHas, cli, defer, killBelow, startApp, tempDir, until, writeConfig } from '../../lib/harness.js';
import { read } from '../../lib/preview.js';
import { createWorkspace } from '../../lib/workspace.js';
import { stopServer } from '../../lib/servers.js';
import { dockerArgs, needsDocker, rootFiles, runInDocker as run, startDocker, startRegistry } from '../../lib/dockerd.js';

const GIT = ['/usr/bin/git', '/usr/lib/git-core/git', '/usr/bin/git-upload-pack'];

test('an engine that is down is named, and nothing runs', async (t) => {
  const docker = { host: `unix://${tempDir(t)}/sock`, image: 'bare' };
  assertHas(await run(t, docker, 'true'), {
    provider: 'docker', ending: 'not_started', reason: { code: 'docker_unreachable', message: /No such file/ },
  });
});

test('docker', needsDocker, async (t) => {
  const engine = await startDocker(t);
  const busybox = rootFiles(t);
  await Promise.all([engine.load('bare', busybox), engine.load('git', rootFiles(t, GIT))]);
  const [bare, withGit] = ['bare', 'git'].map((image) => ({ host: engine.host, image }));
  const registry = await startRegistry(t, engine, busybox, {
    Env: ['PATH=/opt/bin:/bin', 'HOME=/root'], User: '7', Entrypoint: ['false'], Volumes: { '/data': {} },
  });

  await t.test('it keeps the result contract', async (t) => {
    const { status, stdout } = await cli(t, ['conform', '--provider', 'docker', '--config', writeConfig(t, { docker: bare })]);
    assert.equal(status, 0, stdout);
  });

  await t.test('a command is locked down, in an image as bare as busybox', async (t) => {
    const script = `cat a; whoami; ls /sys/class/net; grep -E '^(CapPrm|CapBnd|NoNewPrivs|Seccomp):' /proc/self/status
      grep -c ' / [a-z0-9]* ro,' /proc/mounts; kill -0 1 || ls /proc/1/fd || echo safe; touch ~/a /tmp/a; mkdir -m 0 shut`;
    assertHas(await run(t, bare, script, { files: { a: 'one\n' } }), {
      exit_code: 0,
      reason: null,
      stdout: /^one\nsandbox\nlo\nCapPrm:\t0+\nCapBnd:\t0+\nNoNewPrivs:\t1\nSeccomp:\t2\n1\nsafe\n$/,
      isolation: { sandbox: 'docker', image: 'bare', limits: 'cgroup', seccomp: true, separate_user: true },
    });
  });

  await t.test('a limit is exact, and is blamed only when it was met', async (t) => {
    const [fits, over, lost] = await Promise.all([
      run(t, bare, 'sleep 9 & sleep 9 & exit 1', { flags: ['--processes', '3'] }),
      run(t, bare, 'sleep 9 & sleep 9 & exit 1', { flags: ['--processes', '2'] }),
      run(t, bare, 'tail /dev/zero; true', { flags: ['--memory', '32M'] }),
    ]);
    assert.deepEqual([fits, over, lost].map((each) => each.ending), ['exited', 'too_many_processes', 'out_of_memory']);
  });

  await t.test('only allowed hosts are reached, with no bridge', async (t) => {
    const server = http.createServer((request, response) => response.end('served'));
    await once(server.listen(0, '127.0.0.2'), 'listening');
    defer(t, () => stopServer(server));
    const host = `127.0.0.2:${server.address().port}`;
    const script = `wget -qO- ${host}; wget -Y off -qO- ${host} || wget -Y off -qO- ${registry}/v2/; wget -qO- 127.0.0.3`;
    assertHas(await run(t, bare, script, { flags: ['--allow-host', host], egress: [host] }), {
      stdout: 'served', stderr: /(Connection refused[^]*){2}403/,
    });
  });

  await t.test('a missing image is pulled, with progress, and its variables hold', async (t) => {
    const script = 'echo $PATH $HOME; grep -c "^tmpfs /data " /proc/mounts';
    assertHas(await run(t, { ...bare, image: `${registry}/only` }, script), {
      stdout: '/opt/bin:/bin /home/sandbox\n1\n', remarks: /pulling .*only[^]*Pull complete/,
    });
  });

  await t.test('what the engine cannot do is refused, with the cause', async (t) => {
    const refusal = (code, message) => ({ ending: 'not_started', reason: { code, message } });
    assertHas(await run(t, { ...bare, image: `${registry}/absent` }, 'true'), refusal('no_image', /manifest unknown/));
    assertHas(await run(t, { ...bare, runtime: 'absent' }, 'true'), refusal('docker_refused', /runtime.*absent/));
    assertHas(await run(t, bare, 'true', { flags: ['--memory', '4M'] }), refusal('docker_refused', /6MB/));
    const hiding = await startRegistry(t, engine, busybox, { Volumes: { '/workspace/tests': {} } });
    assertHas(await run(t, { ...bare, image: `${hiding}/only` }, 'true'), refusal('docker_refused', /would hide/));
  });

  await t.test('a container that was never started is cleared away by the next run', async (t) => {
    const env = { XDG_CACHE_HOME: tempDir(t) };
    const create = (scratch) => engine.call('POST', '/containers/create',
      JSON.stringify({ Image: 'bare', Cmd: ['true'], Labels: { 'ranproof.scratch': scratch } }));
    await create(`${env.XDG_CACHE_HOME}/ranproof/containers/job-0`);
    const { Id } = JSON.parse(await create('/another/containers/job-0'));
    assertHas(await cli(t, dockerArgs(t, bare, 'true'), { env }), { status: 0 });
    await engine.call('DELETE', `/containers/${Id}`);
    await engine.emptied();
  });

  const files = { 'a.txt': 'one\n' };
  const { service } = await startApp(t, { files, config: { docker: withGit, tasks: { dev: { run: 'httpd -f -p 3000', port: 3000 } } } });
  const provider = 'docker';

  await t.test('a repository is checked out from the mirror', async () => {
    assertHas(await service.run({ provider, repo: 'owner/project', command: 'cat a.txt; ls /source' }), { stdout: 'one\n', exit_code: 1 });
  });

  await t.test('a workspace is shared with other providers, and has previews', async () => {
    const workspace = await createWorkspace(service);
    await workspace.sh('echo one >page');
    assertHas(await workspace.run({ provider, command: 'echo two >>page' }), { exit_code: 0 });
    const serving = await workspace.submit({ provider, tasks: ['dev'] });
    const { preview_url: url } = await service.watch(serving, (now) => now.preview_url);
    await until(async () => (await read(url, '/page')).text === 'one\ntwo\n', 'the page to be served');
    await service.call('POST', `/v1/runs/${serving.id}/cancel`);
    assertHas(await service.finish(serving), { ending: 'cancelled' });
  });

  for (const [what, code, kill] of [
    ['container', 'sandbox_died', async () => engine.call('POST', `/containers/${(await engine.containers())[0].Id}/kill`)],
    ['driver', 'plugin_crashed', () => assert.equal(killBelow(service.pid, /ranproof-service docker /), 1)],
  ]) {
    await t.test(`a run whose ${what} is killed is lost, and leaves no container`, async () => {
      await engine.emptied();
      const running = await service.submit({ provider, command: 'echo up; sleep 600' });
      await service.watch(running, (now) => now.stdout);
      await kill();
      assertHas(await service.finish(running), { ending: 'lost', reason: { code } });
      await engine.emptied();
    });
  }
});
