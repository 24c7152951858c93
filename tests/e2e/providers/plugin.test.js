// Plug-ins that work, that refuse, that break and that lie.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { shellPlugin } from '../../lib/conform.js';
import {
  assertHas, cli, descendants, isAlive, startApp, startCli, startService, tempDir, until, writeConfig,
} from '../../lib/harness.js';

const readJob = 'while read -r line && [ "$line" != end ]; do :; done';
const startStep = `${readJob}; printf '1 job-started version=1\\n2 step-started step=0\\n'`;
const refuse = "printf '1 job-ended code=unsupported size=7\\nno can \\n'";

function flagsFor(t, script, sandbox) {
  return ['--provider', 'mine', '--config', writeConfig(t, { plugins: { mine: shellPlugin(t, script) }, sandbox })];
}

test('a plug-in gets a directory, its own arguments, and no secrets', async (t) => {
  const dir = tempDir(t, { 'a.txt': 'one\n' });
  const { command } = shellPlugin(t, 'echo "$1|$2|$3|$5|$6|$GH_TOKEN" >&2; state=$4 kind=$5 files=$6; supervise');
  const config = writeConfig(t, { plugins: { mine: { command, args: ['a b', 'c=d'] } } });
  const result = await cli(t, ['run', '--provider', 'mine', '--config', config, '--', 'sh', '-c', 'cat a.txt; exit 3'],
    { cwd: dir, env: { GH_TOKEN: 'secret' } });
  assertHas(result, { status: 3, stdout: 'one\n', stderr: `ranproof: mine: a b|c=d|--state-dir|--dir|${dir}|\n` });
});

test('through the service, it gets a repository or a workspace', async (t) => {
  const plugins = { mine: shellPlugin(t, 'echo "given $kind" >&2; supervise') };
  const { repo, service } = await startApp(t, { config: { plugins } });
  assertHas(await service.run({ provider: 'mine', repo: repo.fullName, command: 'cat a.txt' }),
    { provider: 'mine', exit_code: 0, stdout: 'one\n' });
  const { id } = (await service.call('POST', '/v1/workspaces', {})).json;
  assertHas(await service.run({ provider: 'mine', workspace: id, command: 'echo two >b' }), { exit_code: 0 });
  assert.equal(await (await service.fetch(`/v1/workspaces/${id}/files/b`)).text(), 'two\n');
  const said = () => service.log().filter((line) => line.provider === 'mine').flatMap(Object.values);
  await until(() => said().includes('given --source') && said().includes('given --workspace'), 'its remarks');
});

test('a fault ends the run with its cause', { concurrency: true }, async (t) => {
  const faults = {
    refuses: [refuse, 'not_started', 'unsupported', /no can/],
    missing: [null, 'not_started', 'plugin_missing', /'missing'.*No such file/],
    'exits-at-once': ['echo no key >&2; exit 3', 'not_started', 'plugin_crashed', /exited with 3.*no key$/],
    'exits-quietly': [readJob, 'lost', 'plugin_crashed', /exited with 0/],
    crashes: [`${startStep}; kill -KILL $$`, 'lost', 'plugin_crashed', /signal 9/],
    babbles: [`${readJob}; yes`, 'lost', 'bad_events', /malformed/],
    'passes-unstarted': [`${readJob}; echo 1 step-ended step=0 ending=exited status=0 ms=1`, 'lost', 'bad_events', /out of place/],
    'ends-unfinished': [`${startStep}; echo 3 job-ended`, 'lost', 'bad_events', /out of place/],
    sleeps: ['sleep 600', 'not_started', 'plugin_hung', /silent for 2s/],
    overruns: [`${startStep}; while sleep 0.1; do echo busy >&2; done`, 'lost', 'plugin_hung', /past a timeout/],
  };
  const plugins = Object.fromEntries(Object.entries(faults).map(([name, [script]]) =>
    [name, script ? shellPlugin(t, script) : { command: 'no-such-plugin' }]));
  const service = await startService(t, { plugins, sandbox: { plugin_timeout: '2s' } });
  await Promise.all(Object.entries(faults).map(([provider, [, ending, code, message]]) => t.test(provider, async () => {
    assertHas(await service.run({ provider, command: 'true', timeout_ms: 100 }),
      { provider, ending, exit_code: null, reason: { code, message } });
  })));
});

test('one that ignores a cancel is lost, and is killed with its children', async (t) => {
  const script = `${startStep}; printf '3 output step=0 stream=stdout size=1\\na\\n'; sleep 600 & echo $! >&2; wait`;
  const flags = flagsFor(t, script, { plugin_timeout: '1s' });
  const { child, done, output } = startCli(t, ['run', ...flags, '--dir', tempDir(t), '--', 'true']);
  const [, pid] = await until(() => output().stdout && output().stderr.match(/mine: (\d+)\n/), 'its child');
  child.kill('SIGINT');
  assertHas(await done, { status: 125, stderr: /did not end the job when it was cancelled/ });
  await until(() => !isAlive(pid), 'its child to be killed');
});

test('one that hangs does not outlive a runner that is killed', async (t) => {
  const pidFile = path.join(tempDir(t), 'pid');
  const plugins = { mine: shellPlugin(t, `echo $$ >${pidFile}; ${startStep}; exec sleep 600`) };
  const service = await startService(t, { plugins, sandbox: { plugin_timeout: '1s' } });
  const run = await service.submit({ provider: 'mine', command: 'true' });
  await service.watch(run, ({ steps }) => steps[0]?.state === 'running');
  const [, runner] = descendants(service.pid);
  process.kill(runner, 'SIGKILL');
  assertHas(await service.finish(run), { ending: 'lost', reason: { code: 'plugin_hung' } });
  await until(() => !isAlive(Number(fs.readFileSync(pidFile))), 'the plug-in to be killed');
});

test('a bad entry in the configuration is explained', async (t) => {
  const problems = [
    [{ docker: { command: '/x' } }, /'docker' is a built-in provider/],
    [{ 'a=b': { command: '/x' } }, /'plugins.a=b' needs a name/],
    [{ mine: { args: ['x'] } }, /'plugins.mine' needs a 'command'/],
    [{ mine2: { command: '/x' } }, /no provider 'mine'.*did you mean 'mine2'/],
  ];
  for (const [plugins, stderr] of problems) {
    const flags = ['--provider', 'mine', '--config', writeConfig(t, { plugins })];
    assertHas(await cli(t, ['run', ...flags, '--dir', tempDir(t), '--', 'true']), { status: 125, stderr });
    assertHas(await cli(t, ['conform', ...flags]), { status: 125, stderr });
  }
});

test('conform fails a plug-in that lies, but not for what it refuses', async (t) => {
  const job = path.join(tempDir(t), 'job.$$');
  const liar = `sed '/^end$/q' >${job}
    if grep -qx 'processes 16' ${job}; then ${refuse}; exit; fi
    sed -i 's/^arg kill .*/arg true/' ${job}
    cat ${job} - | supervise`;
  const { status, stdout } = await cli(t, ['conform', ...flagsFor(t, liar)]);
  assert.match(stdout, /^pass +exit 137 is an exit code\nFAIL +a signal is not an exit code\n +ending is "exited", not "signaled"$/m);
  assert.match(stdout, /^refused +the limit on processes is named\n +no can/m);
  assert.match(stdout, / of 14 passed, 1 failed\n$/);
  assert.equal(status, 1);
});

test('conform fails a plug-in that refuses everything', async (t) => {
  assertHas(await cli(t, ['conform', ...flagsFor(t, refuse)]), { status: 1, stdout: /0 of 14 passed, 12 failed/ });
});
