// Approvals, buttons and /ranproof commands.
import assert from 'node:assert/strict';
import test from 'node:test';

import { assertHas, until } from '../../lib/harness.js';
import { checksOn, configured, nextCheck, quick, settle, startPulls } from '../../lib/pull-requests.js';

const two = { tasks: { lint: 'true', test: 'false' }, pull_request: ['lint', 'test'] };
const reaction = (comment) => until(() => comment.reactions[0]?.content, 'a reaction');

test("an outsider's commit runs once a writer approves it, and no other commit does", async (t) => {
  const { repo, service } = await startPulls(t, quick);
  const pull = repo.openPull({ user: 'outsider', fork: true, files: { a: '1' } });
  const first = await nextCheck(repo, pull, 1);
  assertHas(first, { conclusion: 'action_required' });

  await t.test('the outsider cannot approve it', async () => {
    repo.pressButton(first, 'approve', { user: 'outsider' });
    repo.rerequest(first, { user: 'outsider' });
    const comment = pull.comment({ user: 'outsider', body: '/ranproof run' });
    assert.equal(await reaction(comment), '-1');
    await settle(service);
    assert.deepEqual(repo.workflowRuns(), []);
  });
  await t.test('a push during approval runs nothing', async () => {
    pull.push({ a: '2' });
    repo.pressButton(first, 'approve', { user: 'writer' });
    await nextCheck(repo, pull, 1);
    await settle(service);
    assert.deepEqual(repo.workflowRuns(), []);
  });
  await t.test('the approved commit runs', async () => {
    repo.pressButton(checksOn(repo, pull)[0], 'approve', { user: 'writer' });
    assertHas(await nextCheck(repo, pull, 2), { conclusion: 'success' });
  });
  await t.test('the next push needs its own approval, which a command can give', async () => {
    pull.push({ a: '3' });
    assertHas(await nextCheck(repo, pull, 1), { conclusion: 'action_required' });
    repo.gh.settings.clockSkewMs = 10_000; // the simulator dates each push at least a second on
    assert.equal(await reaction(pull.comment({ user: 'writer', body: 'Fine.\r\n/ranproof run' })), 'rocket');
    assertHas(await nextCheck(repo, pull, 2), { conclusion: 'success' });
    assert.equal(repo.workflowRuns().length, 2);
  });
});

test('a command does not approve a commit that was pushed after it', async (t) => {
  const { gh, repo, service } = await startPulls(t, quick);
  const pull = repo.openPull({ user: 'outsider', fork: true, files: { a: '1' } });
  await nextCheck(repo, pull, 1);
  gh.inject('repos/get-collaborator-permission-level', { before: () => pull.push({ a: 'unseen' }) });
  assert.equal(await reaction(pull.comment({ user: 'writer', body: '/ranproof run' })), 'confused');
  assertHas(await nextCheck(repo, pull, 1), { conclusion: 'action_required' });
  await settle(service);
  assert.deepEqual(repo.workflowRuns(), []);
});

test('nor an old commit that is pushed again, until the writer has been told of it', async (t) => {
  const { gh, repo, service } = await startPulls(t, quick);
  const pull = repo.openPull({ user: 'outsider', fork: true, files: { a: 'unseen' } });
  const unseen = pull.headSha;
  pull.push({ a: 'harmless' });
  await settle(service);
  gh.settings.clockSkewMs = 10_000;
  gh.inject('webhook', { drop: true, when: ({ event }) => event === 'pull_request' });
  gh.inject('repos/get-collaborator-permission-level', { before: () => pull.forcePush(unseen) });
  assert.equal(await reaction(pull.comment({ user: 'writer', body: '/ranproof run' })), 'confused');
  await settle(service);
  assert.deepEqual(repo.workflowRuns(), []);
  assert.equal(await reaction(pull.comment({ user: 'writer', body: '/ranproof run' })), 'rocket');
});

test("pushing on top of an outsider's commit does not vouch for it", async (t) => {
  const { repo, service } = await startPulls(t, quick);
  const pull = repo.openPull({ user: 'writer', fork: true, draft: true, files: { a: '1' } });
  pull.push({ b: 'theirs' }, { user: 'outsider' });
  pull.push({ a: '2' });
  await settle(service);
  pull.markReady();
  assertHas(await nextCheck(repo, pull, 1), { conclusion: 'action_required' });
});

test("marking a draft ready, or reopening, does not vouch for an outsider's push", async (t) => {
  const { repo, service } = await startPulls(t, quick);
  const pull = repo.openPull({ user: 'writer', fork: true, draft: true, files: { a: '1' } });
  pull.push({ a: '2' }, { user: 'outsider' });
  await settle(service);
  pull.markReady();
  assertHas(await nextCheck(repo, pull, 1), { conclusion: 'action_required' });
  pull.close();
  pull.reopen();
  await settle(service);
  assert.deepEqual(repo.workflowRuns(), []);
});

test("an outsider's pull request cannot hide the result for a writer's commit", async (t) => {
  const { repo, service } = await startPulls(t, quick);
  repo.commit({}, { branch: 'other', from: 'main' });
  const pull = repo.openPull({ user: 'writer', files: { a: '1' } });
  await nextCheck(repo, pull, 1);
  repo.openPull({ user: 'outsider', branch: pull.branch, base: 'other' });
  await settle(service);
  assert.deepEqual(checksOn(repo, pull).map(({ conclusion }) => conclusion), ['success']);
});

test('commands', async (t) => {
  const { gh, repo, service } = await startPulls(t, two);
  const pull = repo.openPull({ user: 'writer', draft: true, files: { a: '1' } });
  const say = (body) => reaction(pull.comment({ user: 'writer', body }));

  await t.test('some of the tasks do not pass for all of them', async () => {
    assert.equal(await say('/ranproof run lint'), 'rocket');
    assertHas(await nextCheck(repo, pull, 1, 'ranproof / run lint'), { conclusion: 'success' });
    assert.deepEqual(checksOn(repo, pull), []);
  });
  await t.test('a draft runs when asked', async () => {
    await say('/ranproof run');
    assertHas(await nextCheck(repo, pull, 1), { conclusion: 'failure' });
  });
  await t.test('cancel', async () => {
    gh.inject('run', { fate: 'queued' });
    await say('/ranproof run test, lint');
    await repo.waitForRun({ status: 'queued' });
    assert.equal(await say('/ranproof cancel'), '+1');
    assertHas(await nextCheck(repo, pull, 2), { conclusion: 'cancelled' });
  });
  await t.test('a mistake is explained', async () => {
    for (const [body, answer] of [['/ranproof run tset', /did you mean 'test'/], ['/ranproof', /the commands are/]]) {
      assert.equal(await say(body), 'confused');
      await until(() => answer.test(pull.comments.at(-1).body), 'the explanation');
    }
  });
  await t.test('talk of a command is not one', async () => {
    const before = gh.calls.length;
    for (const body of ['> /ranproof run', 'Try /ranproof run', '```\n/ranproof run\n```', '/ranproofing']) {
      pull.comment({ user: 'writer', body });
    }
    repo.openIssue().comment({ user: 'writer', body: '/ranproof run' });
    await settle(service);
    assert.equal(gh.calls.slice(before).filter(({ operationId }) => operationId === 'repos/get').length, 0);
  });
});

test('Re-run and Cancel', async (t) => {
  const { gh, repo } = await startPulls(t, quick);
  gh.inject('run', { fate: 'queued' });
  const pull = repo.openPull({ user: 'writer', files: { a: '1' } });
  await repo.waitForRun({ status: 'queued' });
  repo.pressButton(await until(() => checksOn(repo, pull)[0], 'the check'), 'cancel', { user: 'writer' });
  const cancelled = await nextCheck(repo, pull, 1);
  assertHas(cancelled, { conclusion: 'cancelled' });

  repo.pressButton(cancelled, 'rerun', { user: 'writer' });
  repo.rerequest(await nextCheck(repo, pull, 2), { user: 'writer' });
  await nextCheck(repo, pull, 3);
  repo.rerequestSuite(pull.headSha, { user: 'writer' });
  assertHas(await nextCheck(repo, pull, 4), { conclusion: 'success' });
  assert.equal(repo.workflowRuns().length, 4);
});

test('a new configuration is validated, and a writer may run it once', async (t) => {
  const { repo, service } = await startPulls(t);
  const name = 'ranproof / configuration';
  const pull = repo.openPull({ user: 'outsider', fork: true, files: { '.github/ranproof.yml': 'tasks: {}\npull_requests: []\n' } });
  const invalid = await nextCheck(repo, pull, 1, name);
  assertHas(invalid, { conclusion: 'failure', output: { summary: /did you mean/ } });
  assertHas(invalid.annotations[0], { path: '.github/ranproof.yml', start_line: 2 });

  pull.push(configured(two));
  const valid = await nextCheck(repo, pull, 1, name);
  assertHas(valid, { conclusion: 'success' });
  repo.pressButton(valid, 'try', { user: 'outsider' });
  await settle(service);
  assert.deepEqual(repo.workflowRuns(), []);
  repo.pressButton(valid, 'try', { user: 'writer' });
  assertHas(await nextCheck(repo, pull, 2, name), { conclusion: 'failure', output: { title: 'test failed' } });
  assert.deepEqual(checksOn(repo, pull), []);
});

test('a branch that is only behind has not changed the configuration', async (t) => {
  const { repo, service } = await startPulls(t, quick);
  repo.commit({ a: '1' }, { branch: 'old', from: 'main' });
  repo.commit(configured(two));
  repo.openPull({ user: 'writer', branch: 'old' });
  await settle(service);
  assert.deepEqual(repo.checkRuns().map(({ name }) => name), ['ranproof']);
});
