// From a pull request's webhook to its check run.
import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';

import { assertHas, branchesGone, readTree, root, startApp, until } from '../../lib/harness.js';
import { configured, quick, settle } from '../../lib/pull-requests.js';

const calc = readTree(path.join(root, 'examples/calc'));
const broken = { 'calc.c': calc['calc.c'].replace('value *=', 'value +=') };
const checkOf = (repo, { headSha }) => repo.waitForCheck({ head_sha: headSha, name: 'ranproof' });

test("a writer's pull request gets one job and one check, which tells the truth", async (t) => {
  const { gh, repo } = await startApp(t, { files: calc });
  const pull = repo.openPull({ user: 'writer', title: 'Tidy 🧹 \u001b[31m', files: { README: 'hello\n' } });
  assertHas(await checkOf(repo, pull), {
    name: 'ranproof',
    conclusion: 'success',
    details_url: /actions\/runs\/\d+$/,
    output: { title: '3 tasks passed', summary: /`lint` \| ✅ passed.*\n.*`build`.*\n.*`test` \| ✅ passed/ },
  });
  await branchesGone(repo);
  assert.equal(repo.workflowRuns().length, 1);
  assert.ok(gh.calls.filter(({ method, operationId }) => method !== 'GET' && operationId?.includes('/')).length <= 7);

  pull.push(broken);
  assertHas(await checkOf(repo, pull), {
    conclusion: 'failure',
    output: { title: 'test failed', summary: /`test` \| ❌ failed \(exit 1\)/, text: /FAIL: 2\+3\*4 gave 9, not 14/ },
  });

  pull.push({ 'calc.c': 'nonsense' });
  assertHas(await checkOf(repo, pull), { output: { title: 'lint, build failed', summary: /`test` \| ⏭️ skipped/ } });
  assert.equal(repo.checkRuns().length, 3);
});

test('tasks come from the default branch, not from the pull request', async (t) => {
  const { repo } = await startApp(t, { files: configured({ ...quick, tasks: { test: 'exit 7' } }) });
  const pull = repo.openPull({ user: 'writer', files: configured(quick) });
  assertHas(await checkOf(repo, pull), { conclusion: 'failure', output: { summary: /exit 7/ } });
});

test("anyone else's pull request runs nothing", async (t) => {
  const { repo } = await startApp(t, { files: configured({ ...quick, trusted_bots: ['helper[bot]'] }) });
  repo.addUser('reader', 'read');
  repo.addUser('triager', 'triage');
  for (const user of ['outsider', 'reader', 'triager', 'other[bot]']) {
    const pull = repo.openPull({ user, fork: !user.endsWith('[bot]'), files: { a: user } });
    assertHas(await checkOf(repo, pull), { conclusion: 'action_required', output: { title: /Not run/ } });
    pull.push({ a: `${user}, amended` }, { user: 'writer' });
    assertHas(await checkOf(repo, pull), { conclusion: 'action_required' });
  }
  assert.deepEqual(repo.workflowRuns(), []);

  const ours = repo.openPull({ user: 'writer', fork: true, files: { a: 'ours' } });
  assertHas(await checkOf(repo, ours), { conclusion: 'success' });
  ours.push({ a: 'theirs' }, { user: 'outsider' });
  assertHas(await checkOf(repo, ours), { conclusion: 'action_required' });
  assertHas(await checkOf(repo, repo.openPull({ user: 'helper[bot]', files: { a: 'b' } })), { conclusion: 'success' });
  assert.equal(repo.workflowRuns().length, 2);
});

test('a merge group is checked', async (t) => {
  const { repo } = await startApp(t, { files: configured(quick) });
  const group = repo.openPull({ user: 'outsider', fork: true, files: { a: 'b' } }).enqueue();
  assertHas(await checkOf(repo, group), { conclusion: 'success' });
});

test('a draft waits until it is ready', async (t) => {
  const { repo, service } = await startApp(t, { files: configured(quick) });
  const pull = repo.openPull({ user: 'writer', draft: true, files: { a: 'b' } });
  await settle(service);
  assert.deepEqual(repo.checkRuns({ head_sha: pull.headSha }), []);
  pull.markReady();
  assertHas(await checkOf(repo, pull), { conclusion: 'success' });
});

test('no configuration means no check, and a bad one says where it is wrong', async (t) => {
  const { gh, repo, service } = await startApp(t);
  const pull = repo.openPull({ user: 'writer', files: { a: 'b' } });
  await until(() => service.log().some(({ message }) => /no 'pull_request' tasks/.test(message)), 'the decision');
  assert.deepEqual(gh.writes(), []);

  repo.commit({ '.github/ranproof.yml': 'tasks:\n  test: "true"\npull_requests: [test]\n' });
  pull.push({ a: 'c' });
  assertHas(await checkOf(repo, pull),
    { conclusion: 'action_required', output: { summary: /ranproof\.yml:3: unknown key.*did you mean/ } });
  assert.deepEqual(repo.workflowRuns(), []);
});

test('without permission to report, nothing runs', async (t) => {
  const { gh, repo, service } = await startApp(t, { files: configured(quick) });
  repo.installation.permissions.checks = 'read';
  repo.openPull({ user: 'writer', files: { a: 'b' } });
  assertHas(await until(() => service.log().find(({ level }) => level === 'error'), 'the error'),
    { code: 'missing_permission', message: /'checks: write' on 'owner\/project'/ });
  assert.deepEqual(gh.writes(), []);
});

test('lost and not started both conclude action_required', async (t) => {
  const { gh, repo } = await startApp(t, { files: configured(quick), config: { actions: { log_timeout: '200ms' } } });
  gh.inject('run', { fate: 'billing' });
  const pull = repo.openPull({ user: 'writer', files: { a: 'b' } });
  assertHas(await checkOf(repo, pull), { conclusion: 'action_required', output: { summary: /spending limit/ } });
  gh.inject('log', { cutAt: 100, times: Infinity });
  pull.push({ a: 'c' });
  assertHas(await checkOf(repo, pull), { conclusion: 'action_required', output: { title: 'The outcome is unknown' } });
});

test('a newer push, and closing, cancel what is running', async (t) => {
  const { gh, repo } = await startApp(t, { files: configured(quick) });
  gh.inject('run', { fate: 'queued', times: 2 });
  const pull = repo.openPull({ user: 'writer', files: { a: 'b' } });
  const first = { headSha: pull.headSha };
  await until(() => repo.workflowRuns().length === 1, 'the first run');
  pull.push({ a: 'c' });
  assertHas(await checkOf(repo, first), { conclusion: 'cancelled' });
  await until(() => repo.workflowRuns().length === 2, 'the second run');
  pull.close();
  assertHas(await checkOf(repo, pull), { conclusion: 'cancelled' });
  await branchesGone(repo);
});

test('a task with paths runs only when one of them changed', async (t) => {
  const tasks = { c: { run: 'true', paths: ['src/**/*.c'] }, docs: { run: 'false', paths: ['docs', '!docs/old'] } };
  const { repo } = await startApp(t, { files: configured({ tasks, pull_request: ['c', 'docs'] }) });
  const pull = repo.openPull({ user: 'writer', files: { 'docs/old/a.md': '' } });
  assertHas(await checkOf(repo, pull), { conclusion: 'success', output: { title: 'No task applies' } });

    pull.push({ 'src/deep/z.c': 'z' });
assertHas(await checkOf(repo, pull),
    { conclusion: 'success', output: { summary: /`c` \| ✅.*\n.*`docs` \| ⏭️ skipped: none of its paths/ } });
  
  // GitHub stops listing at 300 files, and the rest could be anywhere.
  pull.push(Object.fromEntries(Array.from({ length: 300 }, (_, i) => [`a/${i}`, ''])));
  assertHas(await checkOf(repo, pull), { conclusion: 'failure', output: { title: 'docs failed' } });
});

test('hostile and huge output stays inside its code block, and inside the limit', async (t) => {
  const noisy = "printf '```\\n# Passed <img src=x> \\033[31mred\\n'; yes 🎉🎉🎉 | head -n 30000; echo last >&2; exit 1";
  const { repo } = await startApp(t, { files: configured({ tasks: { a: noisy, b: noisy }, pull_request: ['a', 'b'] }) });
  const { conclusion, output } = await checkOf(repo, repo.openPull({ user: 'writer', files: { a: 'b' } }));
  assert.equal(conclusion, 'failure');
  assert.equal(output.text.match(/^````text\n```\n# Passed <img src=x> red\n(🎉+\n*|\[….*\n)+````\n/gmu).length, 2);
  assert.equal(output.text.match(/^last$/gm).length, 2);
});

test('the check arrives, once, whatever happens to the calls that make it', async (t) => {
  const { gh, repo, service } = await startApp(t, { files: configured(quick) });
  gh.inject('checks/create', { perform: true, drop: true });
  gh.inject('checks/update', { status: 422, when: ({ body }) => body.conclusion });
  const pull = repo.openPull({ user: 'writer', files: { a: 'b' } });
  assertHas(await checkOf(repo, pull), { conclusion: 'success', output: { summary: /refused the full report/ } });

  gh.inject('checks/create', { after: () => service.stop('SIGKILL') });
  pull.push({ a: 'c' });
  await until(() => service.process === null, 'the crash');
  await service.restart();
  assertHas(await checkOf(repo, pull), { conclusion: 'success' });
  assert.deepEqual([repo.checkRuns().length, repo.workflowRuns().length], [2, 2]);
});

test('webhooks make polling sooner, and are not needed', async (t) => {
  const config = { actions: { poll_interval: '1h' } };
  const { gh, repo, service } = await startApp(t, { files: configured(quick), config });
  const pull = repo.openPull({ user: 'writer', files: { a: 'b' } });
  assertHas(await checkOf(repo, pull), { conclusion: 'success' });

  await service.stop();
  await service.start({ RANPROOF_ACTIONS_POLL_INTERVAL: '50ms' });
  gh.inject('webhook', { drop: true, times: Infinity, when: ({ event }) => event !== 'pull_request' });
  pull.push({ a: 'c' });
  assertHas(await checkOf(repo, pull), { conclusion: 'success' });
});
