import assert from 'node:assert/strict';
import { test } from 'node:test';

import {
  appClient,
  assertRefused,
  claimViolation,
  lastPayload,
  raised,
  simulate,
} from './fixture.js';

test('a comment says whether it is on a pull request', async (t) => {
  const { gh, repo } = await simulate(t);
  const pull = repo.openPull({ files: { b: '' } });
  const { id } = pull.comment({ user: 'outsider', body: '/ranproof run' });
  const { issue, comment, sender } = lastPayload(gh);
  assert.equal(issue.pull_request.url, `${repo.apiUrl}/pulls/1`);
  assert.deepEqual([comment.id, comment.body, sender.login], [id, '/ranproof run', 'outsider']);

  const plain = repo.openIssue().comment({ body: 'first' });
  assert.equal(lastPayload(gh).issue.number, 2);
  plain.edit('second');
  assert.equal(lastPayload(gh).issue.pull_request, undefined);
  assert.deepEqual(lastPayload(gh).changes, { body: { from: 'first' } });
  plain.delete();
  assert.deepEqual(raised(gh).slice(-2), ['issue_comment edited', 'issue_comment deleted']);
});

test('the App writes, edits and reads comments', async (t) => {
  const { gh, repo, api } = await simulate(t);
  const pull = repo.openPull({ files: { b: '' } });
  const { id } = (await api('POST issues/1/comments', { body: 'first' })).json;
  assert.equal(lastPayload(gh).sender.type, 'Bot');
  await api(`PATCH issues/comments/${id}`, { body: '🎉'.repeat(65_536) });
  assertRefused(await api('POST issues/1/comments', { body: 'x'.repeat(65_537) }), 422, /too long/);
  claimViolation(gh, /too long/);

  const listed = (await api('GET issues/1/comments')).json;
  assert.deepEqual(listed, [(await api(`GET issues/comments/${id}`)).json]);
  assert.deepEqual([listed[0].body, pull.comments[0].edits], ['🎉'.repeat(65_536), 1]);
  assert.deepEqual((await api('GET issues/1/comments?since=2999-01-01T00:00:00Z')).json, []);
});

test('a reaction counts once, and needs the permission for its kind of issue', async (t) => {
  const { repo, api } = await simulate(t);
  const reader = await appClient(repo, { permissions: { pull_requests: 'read' } });
  const onPull = repo.openPull({ files: { b: '' } }).comment({ body: 'x' });
  const onIssue = repo.openIssue().comment({ body: 'x' });
  const react = async (as, { id }) =>
    (await as(`POST issues/comments/${id}/reactions`, { content: 'eyes' })).status;

  assert.deepEqual([await react(reader, onPull), await react(api, onIssue)], [403, 403]);
  assert.deepEqual([await react(api, onPull), await react(api, onPull)], [201, 200]);
  assert.deepEqual(
    onPull.reactions.map(({ user, content }) => [user.login, content]),
    [['ranproof[bot]', 'eyes']],
  );
});

test('hearing of a comment on a pull request takes the permission for issues', async (t) => {
  const { gh, repo } = await simulate(t, { permissions: { pull_requests: 'write' } });
  repo.openPull({ files: { b: '' } }).comment({ body: 'x' });
  assert.deepEqual(raised(gh), ['pull_request opened']);
});
