import assert from 'node:assert/strict';
import { test } from 'node:test';

import { verify } from '@octokit/webhooks-methods';

import { lastPayload, pushWorkflow, raised, receive, simulate, workflow } from './fixture.js';

for (const contentType of ['json', 'form']) {
  test(`a ${contentType} delivery is signed as it is sent`, async (t) => {
    const { gh, repo } = await simulate(t, { webhooks: { contentType } });
    const received = await receive(gh);
    const title = '\x1b[31m é 🎉 & +';
    const pull = repo.openPull({ user: 'outsider', fork: true, title, files: { b: '' } });
    await gh.webhooks.settled();

    const [{ headers, body }] = received;
    assert.ok(await verify(gh.webhooks.secret, body, headers['x-hub-signature-256']));
    assert.ok(body.length > 15_000);
    assert.doesNotMatch(body, /api\.github\.com/);
    assert.equal(headers['x-github-event'], 'pull_request');

    const payload = JSON.parse(
      contentType === 'json' ? body : new URLSearchParams(body).get('payload'),
    );
    const { head, title: sent } = payload.pull_request;
    assert.deepEqual(
      [sent, head.sha, head.repo.full_name],
      [title, pull.headSha, 'outsider/project'],
    );
    assert.deepEqual(
      [payload.installation.id, payload.repository.id],
      [repo.installation.id, repo.id],
    );
  });
}

test("a pull request's life is announced", async (t) => {
  const { gh, repo } = await simulate(t);
  const pull = repo.openPull({ user: 'outsider', fork: true, draft: true, files: { b: 'b' } });
  const after = pull.push({ 'a.txt': null }, { user: 'writer' });
  pull.markReady();
  pull.close();
  pull.reopen();
  const group = pull.enqueue();

  const actions = ['opened', 'synchronize', 'ready_for_review', 'closed', 'reopened'];
  assert.deepEqual(raised(gh), [
    ...actions.map((action) => `pull_request ${action}`),
    ...['push', 'check_suite requested', 'merge_group checks_requested'],
  ]);
  const payloads = gh.webhooks.deliveries.map(({ payload }) => payload);
  assert.deepEqual([payloads[1].after, payloads[1].sender.login], [after, 'writer']);
  assert.equal(payloads.at(-1).merge_group.head_sha, group.headSha);
  assert.deepEqual(repo.readFiles(group.headSha), { b: 'b' });
});

test("a run's life is announced", async (t) => {
  const { gh, repo } = await simulate(t);
  const run = await pushWorkflow(repo, workflow(['true']));
  assert.deepEqual(raised(gh).slice(2), [
    ...['workflow_run requested', 'workflow_job queued'],
    ...['workflow_run in_progress', 'workflow_job in_progress'],
    ...['workflow_job completed', 'workflow_run completed'],
  ]);
  const { id, conclusion } = gh.webhooks.deliveries.at(-1).payload.workflow_run;
  assert.deepEqual([id, conclusion], [run.id, 'success']);
});

test('an event needs its permission', async (t) => {
  const { gh, repo } = await simulate(t, { permissions: { pull_requests: 'read' } });
  repo.openPull({ files: { b: '' } }).enqueue();
  assert.deepEqual(raised(gh), ['pull_request opened']);
});

test('a lost delivery can be sent again under its GUID', async (t) => {
  const { gh } = await simulate(t);
  const received = await receive(gh);
  gh.inject('webhook', { drop: true });
  const lost = await gh.webhooks.ping().done;
  gh.webhooks.enabled = false;
  await gh.webhooks.ping().done;
  assert.deepEqual([lost.status, received], [null, []]);

  gh.webhooks.enabled = true;
  assert.equal((await gh.webhooks.redeliver(lost).done).status, 202);
  assert.equal(received[0].headers['x-github-delivery'], lost.guid);
});

test('each push moves the time of a pull request', async (t) => {
  const { gh, repo } = await simulate(t);
  const pull = repo.openPull({ user: 'outsider', fork: true, files: { b: '' } });
  pull.push({ b: '1' });
  pull.push({ b: '2' });
  pull.close();
  const times = gh.webhooks.deliveries.map(({ payload }) => payload.pull_request.updated_at);
  assert.ok(times[0] < times[1] && times[1] < times[2] && times[2] <= times[3], `${times}`);
});

test('an action that is repeated at once has a payload of its own', async (t) => {
  const { gh, repo } = await simulate(t);
  const pull = repo.openPull({ user: 'outsider', fork: true, files: { b: '' } });
  for (let i = 0; i < 3; i++) {
    pull.close();
    pull.reopen();
  }
  assert.equal(new Set(gh.webhooks.deliveries.map(({ payload }) => JSON.stringify(payload))).size, 7);
});

test('a destroyed merge group and a new name are announced', async (t) => {
  const { gh, repo } = await simulate(t);
  const pull = repo.openPull({ files: { b: '' } });
  const { headSha, headRef } = pull.enqueue();
  pull.dequeue({ reason: 'invalidated' });
  const { action, reason, merge_group } = lastPayload(gh);
  assert.deepEqual([action, reason, merge_group.head_sha], ['destroyed', 'invalidated', headSha]);
  assert.equal(repo.sha(headRef), undefined);

  repo.rename('renamed');
  const { changes, repository } = lastPayload(gh);
  assert.equal(raised(gh).at(-1), 'repository renamed');
  assert.deepEqual([changes.repository.name.from, repository.name], ['project', 'renamed']);
});

test("a job can appear to have taken minutes, by GitHub's clock", async (t) => {
  const { gh, repo, api } = await simulate(t, { jobMinutes: 7 });
  gh.settings.clockSkewMs = 3_600_000;
  const run = await pushWorkflow(repo, workflow(['true']));
  const { started_at, completed_at } = (await api(`GET actions/runs/${run.id}/jobs`)).json.jobs[0];
  const { run_started_at, updated_at } = lastPayload(gh).workflow_run;
  assert.equal(Date.parse(completed_at) - Date.parse(started_at), 7 * 60_000);
  assert.equal(updated_at, completed_at);
  assert.ok(Date.parse(run_started_at) > Date.now() && run_started_at <= started_at);
});
