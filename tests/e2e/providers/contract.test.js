// The results that every provider must give: those of `ranproof conform`, and those that need a
// test to interfere.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import test from 'node:test';

import { assertConforms, shellPlugin } from '../../lib/conform.js';
import {
  assertHas, cli, copyOfCli, defer, isRoot, killBelow, start, startApp, startService, tempDir, unless, until,
  writeConfig,
} from '../../lib/harness.js';
import { needsEngine } from '../../lib/wasm.js';

const isolation = { sandbox: 'namespaces', seccomp: true };

/** A passing step, and then less than the end of the job. */
const brokenTail = '1 job-started version=1\n2 step-started step=0\n' +
  '3 output step=0 stream=stdout size=5\nkept\n\n' +
  '4 step-ended step=0 ending=exited status=0 ms=1\n5 job-en';

async function startAbruptRunner(t) {
  const socket = path.join(tempDir(t), 'runner.sock');
  const server = net.createServer((connection) => connection.resume().end(brokenTail));
  await once(server.listen(socket), 'listening');
  defer(t, () => server.close());
  return socket;
}

async function killSupervisor(service, run) {
  await service.watch(run, ({ stdout }) => stdout === 'a\n');
  assert.ok(killBelow(service.pid, /ranproof-supervisor/));
}

const providers = {
  async namespace(t) {
    const service = await startService(t);
    return {
      service,
      source: {},
      sever: (run) => killSupervisor(service, run),
      async runWithBrokenTail(subtest, request) {
        const sandbox = { runner_socket: await startAbruptRunner(subtest) };
        return (await startService(subtest, { sandbox })).run(request);
      },
    };
  },

  async plugin(t) {
    const plugins = { plugin: shellPlugin(t, 'supervise'), abrupt: shellPlugin(t, `printf '${brokenTail}'`) };
    const service = await startService(t, { plugins });
    return {
      service,
      source: { provider: 'plugin' },
      sever: (run) => killSupervisor(service, run),
      runWithBrokenTail: (subtest, request) => service.run({ ...request, provider: 'abrupt' }),
    };
  },

  async actions(t) {
    const { gh, repo, service } = await startApp(t, {
      github: { masks: ['{'] },
      config: { actions: { log_timeout: '1s' }, limits: { writes_per_minute: 1000 } },
    });
    const source = { repo: repo.fullName };
    const jobOf = ({ id }) => repo.workflowRuns().find((run) => run.branch.endsWith(id))?.jobs[0];
    // How "a\n" looks among a log's frames, once their headings and spaces are gone.
    const printed = (job) => job?.logText().replace(/^.* = |\s/gm, '').includes('3d320a610a0a');
    return {
      service,
      source,
      async sever(run) {
        await until(() => printed(jobOf(run)), 'the first line');
        jobOf(run).kill();
      },
      runWithBrokenTail(subtest, request) {
        const fault = gh.inject('log', { dropTail: true, times: Infinity });
        defer(subtest, () => fault.remove());
        return service.run({ ...source, ...request });
      },
    };
  },
};

const cases = {
  async 'a stream that stops early is lost, and is not run again'({ service, source, sever }) {
    const run = await service.submit({ ...source, command: 'echo a; sleep 50; exit 3' });
    await sever(run);
    assertHas(await service.finish(run), { ending: 'lost', exit_code: null, stdout: 'a\n' });
    const events = await service.allEvents(run);
    assert.equal(events.filter(({ name }) => name === 'step-started').length, 1);
  },

  async 'a known result survives a broken end of the stream'({ runWithBrokenTail }, t) {
    const result = await runWithBrokenTail(t, { command: 'echo kept' });
    assertHas(result, { ending: 'exited', exit_code: 0, stdout: 'kept\n' });
  },

  async 'a result outlives its sandbox and the service'({ run, service }) {
    const before = await run({ command: "printf 'kept\\000\\377\\r\\n'" });
    assertHas(before, { exit_code: 0, stdout: 'kept\0\ufffd\r\n' });
    await service.restart('SIGKILL');
    assert.deepEqual(await service.finish(before), before);
    assert.equal((await service.bytes(before, 'stdout')).toString('latin1'), 'kept\0\xff\r\n');
  },

  async 'masking does not touch the output'({ run }) {
    assertHas(await run({ command: 'echo \'{"a":1}\'' }), { exit_code: 0, stdout: '{"a":1}\n' });
  },
};

for (const [name, startProvider] of Object.entries(providers)) {
  test(`the result contract on ${name}`, async (t) => {
    const provider = await startProvider(t);
    provider.run = async (request) => {
      const result = await provider.service.run({ ...provider.source, ...request });
      assertHas(result, { provider: name, isolation });
      return result;
    };
    const repo = provider.source.repo ? ['--repo', provider.source.repo] : [];
    await assertConforms(t, name, ['--config', provider.service.file, ...repo], isolation);
    for (const [title, check] of Object.entries(cases)) {
      await t.test(title, (subtest) => check(provider, subtest));
    }
  });
}

test('the result contract on wasm', needsEngine, (t) =>
  assertConforms(t, 'wasm', ['--config', writeConfig(t)], { sandbox: 'wasm', seccomp: true }));

test('conform works for a user who is not root', { skip: unless(isRoot, 'needs root, to become another user') }, async (t) => {
  const [home, nobody] = [tempDir(t, { 'config.yml': '' }), 65534];
  fs.chownSync(home, nobody, nobody);
  const args = ['conform', '--provider', 'namespace', '--config', path.join(home, 'config.yml')];
  const { done } = start(copyOfCli(t), args, { uid: nobody, gid: nobody, cwd: home, env: { HOME: home } });
  const { status, stdout, stderr } = await done;
  assert.match(stdout, /^skipped +the limit on processes is named\n +it has only rlimits/m, stdout + stderr);
  assert.match(stdout, /^12 of 14 passed, 0 failed$/m);
  assert.equal(status, 0);
});

test('conform does not pass off this machine as the service at RANPROOF_URL', async (t) => {
  const { url } = await startService(t, { sandbox: { pool: 0 } });
  assertHas(await cli(t, ['conform', '--provider', 'namespace'], { env: { RANPROOF_URL: url } }),
    { status: 125, stdout: '', stderr: /cannot test the service at RANPROOF_URL/ });
});
