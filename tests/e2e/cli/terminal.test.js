// The command line at a terminal, and when the terminal goes.
import assert from 'node:assert/strict';
import test from 'node:test';

import {
  assertHas, build, defer, needsProgram, start, startApp, startCli, startService, SYSTEM_PATH, tempDir, until,
} from '../../lib/harness.js';

function atTerminal(t, command, env) {
  const all = { PATH: `${build}:${SYSTEM_PATH}`, HOME: tempDir(t), TERM: 'xterm', ...env };
  const started = start('script', ['-qec', command, '/dev/null'], { cwd: tempDir(t), env: all });
  defer(t, () => started.child.kill('SIGKILL'));
  return started;
}

test('there is colour, unless it is declined', needsProgram('script'), async (t) => {
  for (const command of ['ranproof run --help', 'ranproof sevre', 'ranproof config check']) {
    const coloured = async (env) => (await atTerminal(t, command, env).done).stdout.includes('\x1b[');
    const seen = await Promise.all([{}, { NO_COLOR: '' }, { NO_COLOR: '1' }, { TERM: 'dumb' }].map(coloured));
    assert.deepEqual(seen, [true, true, false, false], command);
  }
});

test('a clock runs while Actions queues, and gives way to the output', needsProgram('script'), async (t) => {
  const { gh, repo, service } = await startApp(t);
  gh.inject('run', { fate: 'queued' });
  const env = { RANPROOF_URL: service.url, RANPROOF_TOKEN: service.token, NO_COLOR: '1' };
  const client = atTerminal(t, `ranproof run --repo ${repo.fullName} -- echo hello`, env);
  const queued = await repo.waitForRun({ status: 'queued' });
  await until(() => /queued on actions \([1-9]\d*s\)/.test(client.output().stdout), 'the clock');
  queued.jobs[0].release();
  const { status, stdout } = await client.done;
  assert.deepEqual([status, stdout.split('\r\x1b[K').pop()], [0, 'hello\r\n']);
});

test('a hangup cancels the run, unless under nohup', async (t) => {
  const service = await startService(t);
  const sleeper = ['run', '--', 'sh', '-c', 'echo a; sleep 100'];
  for (const env of [{}, { RANPROOF_URL: service.url, RANPROOF_TOKEN: service.token }]) {
    const client = startCli(t, sleeper, { cwd: tempDir(t), env });
    await until(() => client.output().stdout, 'output');
    client.child.kill('SIGHUP');
    assertHas(await client.done, { status: 130, stdout: 'a\n' });

    const options = { cwd: tempDir(t), env: { PATH: `${build}:${SYSTEM_PATH}`, HOME: tempDir(t), ...env } };
    const immune = start('nohup', ['ranproof', 'run', '--timeout', '1s', ...sleeper.slice(1)], options);
    await until(() => immune.output().stdout, 'output');
    immune.child.kill('SIGHUP');
    assertHas(await immune.done, { status: 124 });
  }
});
