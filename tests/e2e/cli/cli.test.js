// `ranproof run` on a directory, on a repository, and as a client of the service.
import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';

import {
  assertHas, build, cli, readTree, root, scratchBranches, start, startApp, startCli, startSimulator,
  tempDir, until,
} from '../../lib/harness.js';

const MIXED = ['sh', '-c', "printf 'a\\000\\377\\r\\n'; echo warning >&2; exit 3"];
const MIXED_RESULT = { status: 3, bytes: Buffer.from('6100ff0d0a', 'hex'), stderr: 'warning\n' };

test("the README's first command passes", async (t) => {
  const result = await cli(t, ['run', '--dir', 'examples/calc', '--task', 'test'], { cwd: root });
  assertHas(result, { status: 0, stdout: /ok: 2\+3\*4 = 14\n$/, stderr: '' });
});

test('on a directory', async (t) => {
  const files = { 'a.txt': 'one\n', 'sub/b.txt': 'two\n', '.github/ranproof.yaml': 'tasks: {b: {run: cat b.txt, dir: sub}}' };
  const cwd = tempDir(t, files);
  const run = (args, options) => cli(t, ['run', ...args], { cwd, ...options });

  await t.test('the bytes and the exit code are those of the command', async () => {
    assertHas(await run(['--', ...MIXED]), MIXED_RESULT);
    assertHas(await run(['--task=b']), { status: 0, stdout: 'two\n' });
    assertHas(await run(['--stdin', '-', '--env', 'A=b', '--', 'sh', '-c', 'cat; echo $A'], { input: 'in ' }), { stdout: 'in b\n' });
  });
  await t.test('other endings have their own codes', async () => {
    assertHas(await run(['--', 'sh', '-c', 'kill -TERM $$']), { status: 143 });
    assertHas(await run(['--timeout', '200ms', '--', 'sleep', '9']), { status: 124, stderr: /timed_out: .*raise the timeout/ });
    assertHas(await run(['--', 'no-such-program']), { status: 127 });
  });
  await t.test('--json prints only the run', async () => {
    const result = await run(['--json', '--', ...MIXED]);
    assertHas(result, { status: 3, stderr: '' });
    assertHas(JSON.parse(result.stdout), { state: 'done', provider: 'namespace', exit_code: 3, stderr: 'warning\n' });
  });
  await t.test('output that was left out is mentioned', async () => {
    assertHas(await run(['--max-output', '8', '--', 'echo', 'abcdefghijk']), { stdout: 'abcdijk\n', stderr: /left out 4 bytes/ });
  });
  await t.test('the directory is never changed', async () => {
    assertHas(await run(['--', 'sh', '-c', 'echo x > a.txt; mv sub moved; ls']), { stdout: 'a.txt\nmoved\n' });
    assert.deepEqual(readTree(cwd), files);
  });
  await t.test('Ctrl-C cancels', async () => {
    const running = startCli(t, ['run', '--', 'sh', '-c', 'echo a; sleep 100'], { cwd });
    await until(() => running.output().stdout, 'output');
    running.child.kill('SIGINT');
    assertHas(await running.done, { status: 130, stdout: 'a\n' });
  });
  await t.test('a mistake exits 125, and says what was meant', async () => {
    const rows = [
      [[], /nothing to run/],
      [['--tsak', 'b'], /did you mean '--task'/],
      [['--task', 'c'], /no task 'c'; did you mean 'b'/],
      [['--task'], /needs a value/],
      [['--task', 'b', 'c'], /own --task/],
      [['--timeout', '5', '--', 'true'], /with its unit/],
      [['--dir', 'missing', '--', 'true'], /No such file/],
      [['--dir', '/', '--', 'true'], /refusing to copy/],
      [['--provider', 'actions', '--', 'true'], /needs 'repo'/],
      [['--repo', 'a/b', '--', 'true'], /set GH_TOKEN/],
    ];
    for (const [args, stderr] of rows) assertHas(await run(args), { status: 125, stdout: '', stderr });
    assertHas(await run(['--', 'true'], { env: { HOME: cwd } }), { status: 125, stderr: /home directory/ });
    assertHas(await cli(t, ['sevre']), { status: 125, stderr: /did you mean 'serve'/ });
    assertHas(await cli(t, ['run', '--help']), { status: 0, stdout: /Examples:/ });
  });
});

test('on a repository, every way in gives the same result', async (t) => {
  const { gh, repo, service } = await startApp(t);
  const ways = {
    'a personal token': { GH_TOKEN: gh.personalToken('writer'), RANPROOF_GITHUB_API_URL: `${gh.apiUrl}/` },
    'the App': { RANPROOF_CONFIG: service.file },
    'the service': { RANPROOF_URL: service.url, RANPROOF_TOKEN: service.token },
  };
  const fields = ({ ending, exit_code, stdout, stderr, commit }) => ({ ending, exit_code, stdout, stderr, commit });
  const expected = fields(await service.run({ repo: repo.fullName, command: MIXED }));
  for (const [name, env] of Object.entries(ways)) {
    await t.test(name, async () => {
      const run = (...args) => cli(t, ['run', '--repo', repo.fullName, ...args, '--', ...MIXED], { env });
      const [plain, json] = await Promise.all([run(), run('--json')]);
      assertHas(plain, MIXED_RESULT);
      assert.deepEqual(fields(JSON.parse(json.stdout)), expected);
      assertHas(await run('--ref', 'nowhere'), { status: 125, stderr: /not_started: .*'nowhere'/ });
    });
  }
  await t.test('runs, logs and cancel', async () => {
    const env = ways['the service'];
    const run = await service.submit({ command: 'echo a; sleep 100' });
    const logs = startCli(t, ['logs', run.id], { env });
    const followers = ['--follow', '-f'].map((flag) => startCli(t, ['logs', flag, run.id], { env }));
    await until(() => logs.output().stdout, 'output');
    assertHas(await cli(t, ['logs', '--no-follow', run.id], { env }), { status: 0, stdout: 'a\n' });
    assertHas(await cli(t, ['runs'], { env }), { stdout: new RegExp(`^RUN .*\n${run.id} .* running `) });
    assertHas(await cli(t, ['cancel', run.id], { env }), { status: 0, stdout: `${run.id}: cancelled\n` });
    for (const each of [logs, ...followers]) assertHas(await each.done, { status: 0, stdout: 'a\n' });
    assertHas(await cli(t, ['runs'], { env: { ...env, RANPROOF_TOKEN: 'x' } }), { status: 125, stderr: /not known/ });
  });
  await t.test('a client sits out a restart of the service', async () => {
    gh.inject('run', { fate: 'queued' });
    const client = startCli(t, ['run', '--repo', repo.fullName, '--', ...MIXED], { env: ways['the service'] });
    const queued = await repo.waitForRun({ status: 'queued' });
    await service.restart('SIGKILL');
    queued.jobs[0].release();
    assertHas(await client.done, MIXED_RESULT);
  });
});

test('without a service, Ctrl-C cancels the workflow run and deletes its branch', async (t) => {
  const gh = await startSimulator(t);
  const repo = gh.createRepo('owner/project', { files: { a: '' } });
  repo.addUser('writer', 'write');
  const env = { GITHUB_TOKEN: gh.personalToken('writer'), RANPROOF_GITHUB_API_URL: gh.apiUrl };
  const args = ['run', '--repo', repo.fullName, '--', 'true'];
  gh.inject('run', { fate: 'queued' });
  const running = startCli(t, args, { env });
  await repo.waitForRun({ status: 'queued' });
  running.child.kill('SIGINT');
  assertHas(await running.done, { status: 130 });
  assertHas(repo.workflowRuns()[0], { conclusion: 'cancelled' });
  assert.deepEqual(scratchBranches(repo), []);
  assertHas(await cli(t, args, { env: { ...env, GITHUB_TOKEN: 'ghp_wrong' } }), { status: 125, stderr: /check the token/ });
});

test('the CLI links no TLS library', async () => {
    const { stdout } = await start('readelf', ['-W', '-s', path.join(build, 'ranproof')]).done;
  assert.ok(stdout.includes('yaml_parser_load'));
  assert.equal(stdout.match(/ (curl|SSL|EVP|gnutls|archive_read)_\w+/)?.[0], undefined);
});
