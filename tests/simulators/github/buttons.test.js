import assert from 'node:assert/strict';
import { test } from 'node:test';

import { lastPayload, raised, simulate } from './fixture.js';

const actions = [{ label: 'Approve', description: 'Run this commit', identifier: 'approve' }];

test('a button lasts until an update replaces it', async (t) => {
  const { gh, repo, api } = await simulate(t);
  const fields = { name: 'x', head_sha: repo.sha(), external_id: 'job', actions };
  const check = (await api('POST check-runs', fields)).json;
  assert.throws(() => repo.rerequest(check), /only a completed check/);
  await api(`PATCH check-runs/${check.id}`, { conclusion: 'action_required' });

  repo.pressButton(check, 'approve', { user: 'writer' });
  const { action, requested_action, check_run, sender } = lastPayload(gh);
  assert.deepEqual([action, requested_action], ['requested_action', { identifier: 'approve' }]);
  assert.deepEqual([check_run.external_id, sender.login], ['job', 'writer']);

  await api(`PATCH check-runs/${check.id}`, { actions: [] });
  assert.throws(() => repo.pressButton(check, 'approve'), /no button 'approve'/);
});

for (const fork of [false, true]) {
  test(`a re-run ${fork ? "hides a fork's" : 'names its'} pull request`, async (t) => {
    const { gh, repo, api } = await simulate(t);
    const pull = repo.openPull({ user: 'writer', fork, files: { b: '' } });
    await api('POST check-runs', { name: 'x', head_sha: pull.headSha, conclusion: 'failure' });
    repo.rerequest(repo.checkRuns()[0]);
    const run = lastPayload(gh).check_run;
    repo.rerequestSuite(pull.headSha);

    assert.deepEqual(raised(gh).slice(-2), ['check_run rerequested', 'check_suite rerequested']);
    assert.equal(run.pull_requests.length, fork ? 0 : 1);
    for (const suite of [run.check_suite, lastPayload(gh).check_suite]) {
      assert.deepEqual(
        [suite.head_sha, suite.head_branch, suite.pull_requests.length],
        fork ? [pull.headSha, null, 0] : [pull.headSha, pull.branch, 1],
      );
    }
  });
}
