// What the webhook route accepts.
import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import test from 'node:test';

import { assertHas, startApp, startService } from '../../lib/harness.js';

const files = { '.github/ranproof.yml': 'tasks: {test: "true"}\npull_request: [test]\n' };

/** The body of a real delivery, which the service has not seen. */
function unsentDelivery(gh, repo) {
  gh.inject('webhook', { drop: true, when: ({ event }) => event === 'pull_request' });
  const pull = repo.openPull({ user: 'writer', files: { a: 'b' } });
  return [JSON.stringify(gh.webhooks.deliveries.findLast(({ event }) => event === 'pull_request').payload), pull];
}

test('the signature covers the exact bytes', async (t) => {
  const { gh, service } = await startApp(t);
  const body = String.raw`{"body":"\u001B[31m \u00e9"}`;
  const signature = `sha256=${createHmac('sha256', gh.webhooks.secret).update(body).digest('hex')}`;
  assertHas(await service.deliver('issues', body), { status: 200, json: { outcome: 'ignored' } });
  for (let i = 0; i < body.length; i++) {
    const changed = Buffer.from(body);
    changed[i] ^= 1;
    assertHas(await service.deliver('issues', changed, { 'x-hub-signature-256': signature }),
      { status: 401, json: { code: 'bad_signature' } });
  }
});

test('a bad delivery gets a clear error, and nothing runs', async (t) => {
  const { gh, repo, service } = await startApp(t, { files });
  const [body] = unsentDelivery(gh, repo);
  const refused = async (sent, headers, status, code, detail) =>
    assertHas(await service.deliver('pull_request', sent, headers), { status, json: { code, detail } });

  await refused(body, { 'x-hub-signature-256': undefined }, 401, 'bad_signature', /set a webhook secret/);
  for (const signature of ['', 'sha256=', `sha256=${'0'.repeat(64)}`, `sha1=${'0'.repeat(40)}`]) {
    await refused(body, { 'x-hub-signature-256': signature }, 401, 'bad_signature', /./);
  }
  for (const malformed of ['', '[]', '7', body.slice(0, -1), `${body}\0`, '['.repeat(100_000)]) {
    await refused(malformed, {}, 400, 'invalid_json', /payload/);
  }
  await refused('a=b', { 'content-type': 'application/x-www-form-urlencoded' }, 400, 'invalid_json', /form/);
  await refused(body, { 'x-github-delivery': undefined }, 400, 'invalid_request', /X-GitHub-Delivery/);
  await refused('{"action":"opened"}', {}, 400, 'invalid_request', /installation/);
  await refused(body.replaceAll('"owner/project"', '"owner/../x"'), {}, 400, 'invalid_request', /repository/);
  await refused(body.padEnd((25 << 20) + 1), {}, 413, 'too_large', /25 MiB \(limits\.webhook_size\)/);
  assert.deepEqual(gh.calls.filter(({ path }) => !path.startsWith('/app/hook/')), []);
});

test('a delivery counts once, under its own GUID or another', async (t) => {
  const { gh, repo, service } = await startApp(t, { files });
  const [body, pull] = unsentDelivery(gh, repo);
  const guid = { 'x-github-delivery': 'first' };
  assertHas(await service.deliver('pull_request', body, guid), { status: 202, json: { outcome: 'accepted' } });
  await service.restart('SIGKILL');
  assertHas(await repo.waitForCheck({ head_sha: pull.headSha }), { conclusion: 'success' });
  for (const [sent, headers] of [[body, guid], [`${body} `, guid], [body, {}]]) {
    assertHas(await service.deliver('pull_request', sent, headers), { status: 200, json: { outcome: 'duplicate' } });
  }
  assert.equal(repo.workflowRuns().length, 1);
});

test('a form-encoded delivery works as well', async (t) => {
  const { repo } = await startApp(t, { files, github: { webhooks: { contentType: 'form' } } });
  const pull = repo.openPull({ user: 'writer', title: '1 + 1 & 100% 🎉', files: { a: 'b' } });
  assertHas(await repo.waitForCheck({ head_sha: pull.headSha }), { conclusion: 'success' });
});

test('without a secret, no delivery is accepted', async (t) => {
  const service = await startService(t);
  service.gh = { webhooks: { secret: '' } };
  assertHas(await service.deliver('ping', '{}'), { status: 422, json: { code: 'not_configured' } });
});

test('deliveries that arrive together each get their own answer, and none before it is stored', async (t) => {
  const { gh, repo, service } = await startApp(t, { files });
  const [body] = unsentDelivery(gh, repo);
  const sendAll = (bodies) => Promise.all(bodies.map(async (each) => (await service.deliver('pull_request', each)).json.outcome));
  const bodies = Array.from({ length: 20 }, (_, i) => body.replace('"opened"', '"closed"') + ' '.repeat(i));

  const outcomes = await sendAll([...bodies, ...bodies]);
  await service.restart('SIGKILL');
  for (const i of bodies.keys()) assert.deepEqual([outcomes[i], outcomes[i + 20]].sort(), ['accepted', 'duplicate']);
  assert.deepEqual(await sendAll(bodies), bodies.map(() => 'duplicate'));
});

test('a check that a rate limit put off is not looked for', async (t) => {
  const { gh, repo } = await startApp(t, { files });
  gh.inject('checks/create', { rateLimit: 'secondary', seconds: 1 });
  const pull = repo.openPull({ user: 'writer', files: { a: 'b' } });
  assertHas(await repo.waitForCheck({ head_sha: pull.headSha }), { conclusion: 'success' });
  assert.deepEqual(gh.callsTo('checks/create').map(({ status }) => status), [429, 201]);
  assert.deepEqual(gh.callsTo('checks/list-for-ref'), []);
});

test('one installation cannot take every worker', async (t) => {
  const { gh, repo, service } = await startApp(t, { files, config: { workers: 4 } });
  const other = gh.createRepo('other/project', { files, private: true });
  const stall = gh.inject('repos/get', { hang: true, times: Infinity, when: ({ path }) => path.endsWith(repo.fullName) });
  for (let i = 0; i < 5; i++) repo.openPull({ user: 'writer', files: { a: `${i}` } });
  await gh.webhooks.settled();
  await gh.waitFor(() => stall.hits >= 3);
  gh.inject('run', { fate: 'queued' });
  await other.waitForCheck({ head_sha: other.openPull({ files: { a: 'b' } }).headSha, status: 'in_progress' });
  assert.equal(stall.hits, 3, JSON.stringify(service.log()));
});
