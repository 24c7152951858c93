// The service as a process: starting, stopping, and what it gives up.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';

import {
  assertHas, cli, descendants, isAlive, isRoot, killBelow, makePause, readProc, startService, threadsOf,
  unless, until, writeConfig,
} from '../../lib/harness.js';

const started = (service, run) => service.watch(run, ({ stdout }) => stdout, 'the command to start');

test('every thread is under the filter that forbids exec', async (t) => {
  const service = await startService(t);
  // A thread of the API's pool may end at any moment.
  const statuses = threadsOf(service.pid).map((thread) => readProc(service.pid, `task/${thread}/status`)).filter(Boolean);
  assert.ok(statuses.length > 1);
  for (const status of statuses) assert.match(status, /^Seccomp:\t2$/m);
});

test("the runner has none of the service's environment", { skip: unless(isRoot, 'needs root') }, async (t) => {
  const service = await startService(t);
  await service.stop();
  await service.start({ SECRET: 'hidden' });
  assertHas(await service.run({ command: 'env' }), { exit_code: 0, stdout: /^(?![^]*hidden)/ });
  const runner = descendants(service.pid)[1];
  assert.match(fs.readFileSync(`/proc/${runner}/cmdline`, 'utf8'), /ranproof\0runner\0/);
  assert.equal(fs.readFileSync(`/proc/${runner}/environ`, 'utf8'), '');
});

test('SIGTERM lets a running job finish, and keeps a queued one for later', async (t) => {
  const service = await startService(t, { limits: { local_jobs: 1 } });
  const pause = makePause();
  const running = await service.submit({ command: `echo a; ${pause.command}; echo b` });
  const queued = await service.submit({ command: 'echo c' });
  const waiting = service.finish(running);
  await started(service, running);
  const stopped = service.stop();
  await until(() => service.log().some(({ message }) => message === 'stopping'), 'the service to begin stopping');
  await pause.release();
  await stopped;
  assertHas(await waiting, { exit_code: 0, stdout: 'a\nb\n' });
  assert.ok(!service.log().some(({ message, run }) => message === 'run done' && run === queued.id));
  await service.restart();
  assertHas(await service.finish(queued), { exit_code: 0, stdout: 'c\n' });
});

for (const [signal, code] of [['SIGTERM', 'service_stopped'], ['SIGKILL', 'service_restarted']]) {
  test(`a job that ${signal} interrupts is lost, and leaves no process`, async (t) => {
    const service = await startService(t, { shutdown_timeout: '200ms' });
    const run = await service.submit({ command: 'echo once; sleep 100' });
    await started(service, run);
    const processes = descendants(service.pid);
    await service.restart(signal);
    assertHas(await service.finish(run), { ending: 'lost', stdout: 'once\n', reason: { code } });
    await until(() => !processes.some(isAlive), 'its processes to end');
  });
}

test('a runner that dies is replaced', async (t) => {
  const service = await startService(t);
  const run = await service.submit({ command: 'echo a; sleep 100' });
  await started(service, run);
  assert.ok(killBelow(service.pid, /ranproof runner/));
  assertHas(await service.finish(run), { ending: 'lost', exit_code: null, reason: { code: 'runner_lost' } });
  assertHas(await service.run({ command: 'echo b' }), { stdout: 'b\n' });
});

test('a full queue refuses, and a queued run can be cancelled', async (t) => {
  const service = await startService(t, { limits: { local_jobs: 1, queued_runs: 1 } });
  const cancel = async ({ id }) => (await service.call('POST', `/v1/runs/${id}/cancel?wait=30`)).json;
  const running = await service.submit({ command: 'echo a; sleep 100' });
  await started(service, running);
  const queued = await service.submit({ command: 'echo b' });
  assertHas(await service.call('POST', '/v1/runs', { command: 'true' }), { status: 429, json: { code: 'queue_full' } });
  assertHas(await cancel(queued), { ending: 'cancelled', stdout: '' });
  await cancel(running);
});

test('old runs are deleted', async (t) => {
  const service = await startService(t, { limits: { retention: '1ms' } });
  const { id } = await service.run({ command: 'true' });
  await until(async () => {
    await service.restart();
    return (await service.call('GET', `/v1/runs/${id}`)).status === 404;
  }, 'the run to expire');
});

test('what keeps it from starting is said, with the remedy', async (t) => {
  const service = await startService(t);
  const serve = (env, file = writeConfig(t)) => cli(t, ['serve', '--config', file], { env });
  assertHas(await serve({}, service.file), { status: 125, stderr: /another ranproof is serving/ });
  assertHas(await serve({ RANPROOF_LISTEN: new URL(service.url).host }), { status: 125, stderr: /in use; stop what/ });
  assertHas(await serve({ RANPROOF_DATA_DIR: '/proc/none' }), { status: 125, stderr: /set 'data_dir'/ });
  assertHas(await serve({ RANPROOF_LIMITS_STEP_TIMEOUT: '5' }), { status: 125, stderr: /STEP_TIMEOUT' must be a duration/ });
  assertHas(await serve({}, writeConfig(t, { lisen: 'x' })), { status: 125, stderr: /config\.yml:1: .*did you mean 'listen'/ });
  assertHas(await serve({ RANPROOF_CALLBACKS_HOSTS: '*' }), { status: 125, stderr: /is not HOST/ });
  assertHas(await serve({}, '/no/config.yml'), { status: 125, stderr: /does not exist/ });
  assertHas(await service.run({ command: 'true' }), { exit_code: 0 });
});
