import assert from 'node:assert/strict';
import { test } from 'node:test';

import {
  appClient,
  assertRefused,
  claimViolation,
  lastPayload,
  nextPage,
  raised,
  simulate,
} from './fixture.js';

// A file with one letter on each line.
const letters = (text) => ({ 'a.txt': text.replace(/./g, '$&\n') });
const on = (place) => ({ path: 'a.txt', body: 'note', ...place });

async function withPull(t, options) {
  const { gh, repo, api } = await simulate(t, options);
  const pull = repo.openPull({ user: 'outsider', fork: true, files: letters('abcde') });
  const get = async ({ id }) => (await api(`GET pulls/comments/${id}`)).json;
  return { gh, repo, api, pull, get };
}

test('a review announces each comment, and then itself', async (t) => {
  const { gh, pull, get } = await withPull(t);
  const comments = [on({ start_line: 1, line: 2 }), on({ line: 1, side: 'LEFT' }), on()];
  const review = pull.review({ user: 'writer', comments });
  assert.deepEqual(raised(gh).slice(1), [
    ...Array(3).fill('pull_request_review_comment created'),
    'pull_request_review submitted',
  ]);
  assert.equal(lastPayload(gh).review.id, review.id);

  const [range, left, file] = await Promise.all(review.comments.map(get));
  assert.equal(gh.webhooks.deliveries[1].payload.comment.pull_request_review_id, review.id);
  assert.deepEqual([range.diff_hunk, range.position], ['@@ -1 +1,5 @@\n-one\n+a\n+b', 3]);
  assert.deepEqual([left.side, left.position, file.subject_type], ['LEFT', 1, 'file']);
  assert.throws(() => pull.review({ comments: [on({ line: 6 })] }), /no line 6/);
  assert.throws(() => pull.review({ comments: [on({ start_line: 2, line: 2 })] }), /precede/);
});

for (const [change, files, expected] of [
  ['another file changes', { b: '' }, [2, 3]],
  ['lines come just above', letters('axybcde'), [4, 5]],
  ['a line above goes', letters('bcde'), [1, 2]],
  ['a line comes just below', letters('abcxde'), [2, 3]],
  ['a line comes between', letters('abxcde'), [null, null]],
  ['its first line changes', letters('axcde'), [null, null]],
  ['its last line changes', letters('abxde'), [null, null]],
  ['its file goes', { 'a.txt': null }, [null, null]],
]) {
  test(`a comment's place when ${change}`, async (t) => {
    const { pull, get } = await withPull(t);
    const before = pull.headSha;
    const options = { commitId: before, comments: [on({ start_line: 2, line: 3 })] };
    const early = pull.review(options);
    const after = pull.push(files);
    for (const review of [early, pull.review(options)]) {
      const json = await get(review.comments[0]);
      assert.deepEqual([json.start_line, json.line], expected);
      assert.equal(json.commit_id, json.line ? after : before);
      assert.deepEqual(
        [json.original_start_line, json.original_line, json.original_commit_id],
        [2, 3, before],
      );
    }
  });
}

test('comments on deleted lines and whole files last while the diff has them', async (t) => {
  const { pull, get } = await withPull(t);
  const { comments } = pull.review({ comments: [on({ line: 1, side: 'LEFT' }), on()] });
  const lines = async () => (await Promise.all(comments.map(get))).map(({ line }) => line);
  pull.push(letters('xy'));
  assert.deepEqual(await lines(), [1, 1]);
  pull.push({ 'a.txt': 'one\n' });
  assert.deepEqual(await lines(), [null, null]);
});

test('a comment outside the diff shows the lines above it', async (t) => {
  const { repo, get } = await withPull(t);
  repo.commit(letters('abcde'));
  const review = repo.openPull({ files: { b: '' } }).review({ comments: [on({ line: 5 })] });
  assert.equal((await get(review.comments[0])).diff_hunk, '@@ -2,4 +2,4 @@\n b\n c\n d\n e');
});

for (const ghes of [false, true]) {
  test(`the App replies and edits its reply${ghes ? ', on Enterprise Server' : ''}`, async (t) => {
    const { gh, repo, api, pull } = await withPull(t, { ghes });
    const [comment] = pull.review({ comments: [on({ line: 1 })] }).comments;
    pull.push(letters('x'));
    const reply = (id, body, as = api) => as(`POST pulls/1/comments/${id}/replies`, { body });
    const { id, in_reply_to_id } = (await reply(comment.id, 'first')).json;
    assert.equal(in_reply_to_id, comment.id);
    assert.equal(gh.webhooks.deliveries.at(-2).payload.comment.user.login, 'ranproof[bot]');
    await api(`PATCH pulls/comments/${id}`, { body: 'second' });
    assert.equal(lastPayload(gh).changes.body.from, 'first');
    await api(`POST pulls/comments/${comment.id}/reactions`, { content: '+1' });
    assert.equal(comment.reactions[0].content, '+1');

    assertRefused(await reply(id, 'x'), 422, /Replies to replies/);
    claimViolation(gh, /Replies to replies/);
    assertRefused(await reply(comment.id, 'x'.repeat(65_537)), 422, /too long/);
    claimViolation(gh, /too long/);
    const reader = await appClient(repo, { permissions: { pull_requests: 'read' } });
    assert.equal((await reply(comment.id, 'x', reader)).status, 403);
    assert.deepEqual(
      comment.replies.map(({ body, edits }) => [body, edits]),
      [['second', 1]],
    );

    comment.delete();
    assert.equal(raised(gh).at(-1), 'pull_request_review_comment deleted');
    assert.equal((await reply(comment.id, 'x')).status, 404);
  });
}

test("comments come in pages, and a review's own lack their lines", async (t) => {
  const { api, pull } = await withPull(t);
  pull.review({ comments: [on({ line: 1 }), on({ line: 2 })] });
  const review = pull.review({ comments: [on({ line: 3 })] });
  const first = await api('GET pulls/1/comments?per_page=2');
  const second = await api(`GET ${nextPage(first)}`);
  assert.deepEqual(
    [...first.json, ...second.json].map(({ line }) => line),
    [1, 2, 3],
  );
  assert.equal((await api('GET pulls/1/comments?sort=created&direction=desc')).json[0].line, 3);
  const own = (await api(`GET pulls/1/reviews/${review.id}/comments`)).json;
  assert.deepEqual([own.length, own[0].id, own[0].line], [1, review.comments[0].id, undefined]);
});
