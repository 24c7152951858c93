import assert from 'node:assert/strict';
import { test } from 'node:test';

import {
  appClient,
  assertRefused,
  client,
  lastPayload,
  makeJwt,
  nextPage,
  raised,
  receive,
  requestToken,
  simulate,
} from './fixture.js';

async function withApp(t, options) {
  const simulation = await simulate(t, options);
  return { ...simulation, app: client(simulation.repo, makeJwt(simulation.gh)) };
}

test('deliveries are listed newest first, failed or not, and sent again', async (t) => {
  const { gh, app, api } = await withApp(t);
  gh.webhooks.url = await gh.listen((req) => req.socket.destroy());
  const broken = await gh.webhooks.ping().done;
  gh.webhooks.url = await gh.listen((req, res) => res.writeHead(500).end());
  const refused = await gh.webhooks.ping().done;
  const received = await receive(gh);
  gh.inject('webhook', { drop: true });
  const dropped = await gh.webhooks.ping().done;

  const brief = ({ json }) => json.map((each) => [each.guid, each.status_code, each.redelivery]);
  const first = await app('GET /app/hook/deliveries?per_page=2');
  assert.deepEqual(brief(first), [
    [dropped.guid, 0, false],
    [refused.guid, 500, false],
  ]);
  assert.equal((await app(`POST /app/hook/deliveries/${first.json[0].id}/attempts`)).status, 202);
  await gh.webhooks.settled();
  assert.equal(received[0].headers['x-github-delivery'], dropped.guid);

  const second = await app(`GET ${nextPage(first)}`);
  assert.deepEqual([brief(second), nextPage(second)], [[[broken.guid, 0, false]], undefined]);
  const only = async (status) => brief(await app(`GET /app/hook/deliveries?status=${status}`));
  assert.deepEqual(await only('success'), [[dropped.guid, 202, true]]);
  assert.deepEqual(await only('failure'), [[refused.guid, 500, false]]);
  assert.equal((await app('POST /app/hook/deliveries/1/attempts')).status, 404);
  assert.equal((await api('GET /app/hook/deliveries')).status, 401);
});

test('the App reports its settings, and hears only what it subscribes to', async (t) => {
  const { gh, repo, app } = await withApp(t, { webhooks: { events: ['pull_request'] } });
  await receive(gh);
  for (const path of ['/app', 'installation']) {
    const { events, permissions } = (await app(`GET ${path}`)).json;
    assert.deepEqual([events, permissions], [['pull_request'], gh.app.permissions]);
  }
  const { url, content_type, secret } = (await app('GET /app/hook/config')).json;
  assert.deepEqual([url, content_type, secret], [gh.webhooks.url, 'json', '********']);

  repo.openPull({ files: { b: '' } }).enqueue();
  repo.rename('renamed');
  repo.installation.suspend();
  assert.deepEqual(raised(gh), ['pull_request opened', 'installation suspend']);
});

test('an installation is suspended, deleted and made anew', async (t) => {
  const { gh, repo, app, api } = await withApp(t);
  const { installation } = repo;
  installation.suspend();
  assertRefused(await api('GET'), 403, /suspended/);
  assert.ok((await app('GET /app/installations')).json[0].suspended_at);
  installation.unsuspend();
  assert.equal((await api('GET')).status, 200);

  installation.delete();
  assert.equal(lastPayload(gh).repositories[0].id, repo.id);
  assert.equal((await app(`POST /app/installations/${installation.id}/access_tokens`)).status, 404);
  assert.equal((await app('GET installation')).status, 404);
  assert.deepEqual((await app('GET /app/installations')).json, []);

  assert.notEqual(gh.install(repo).id, installation.id);
  assert.equal(lastPayload(gh).installation.id, repo.installation.id);
  assertRefused(await api('GET'), 401, /Bad credentials/);
  assert.equal((await (await appClient(repo))('GET')).status, 200);
  const actions = ['suspend', 'unsuspend', 'deleted', 'created'];
  assert.deepEqual(
    raised(gh),
    actions.map((action) => `installation ${action}`),
  );
});

test('repositories join and leave an installation', async (t) => {
  const { gh, repo, api } = await withApp(t);
  const other = gh.createRepo('owner/other', { installed: false });
  const names = (repos) => repos.map(({ name }) => name);
  const reach = async (as) => names((await as('GET /installation/repositories')).json.repositories);
  repo.installation.add(other);
  assert.deepEqual(names(lastPayload(gh).repositories_added), ['other']);
  assert.deepEqual(await reach(api), ['project', 'other']);
  assert.deepEqual(await reach(await appClient(repo, { repositories: ['other'] })), ['other']);

  repo.installation.remove(repo);
  const { repositories_added, repositories_removed } = lastPayload(gh);
  assert.deepEqual([repositories_added, names(repositories_removed)], [[], ['project']]);
  assert.deepEqual([await reach(api), (await api('GET')).status], [['other'], 404]);
  assert.equal((await requestToken(other, { repository_ids: [repo.id] })).status, 422);
});
