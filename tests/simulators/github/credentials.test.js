import assert from 'node:assert/strict';
import { generateKeyPairSync } from 'node:crypto';
import { test } from 'node:test';

import { createAppAuth } from '@octokit/auth-app';
import { request } from '@octokit/request';

import {
  appClient,
  assertRefused,
  client,
  makeJwt,
  requestToken,
  simulate,
  WORKFLOW,
} from './fixture.js';

test('the official client gets a narrowed token', async (t) => {
  const { gh, repo } = await simulate(t);
  const other = gh.createRepo('owner/other', { files: { a: '' }, private: true });
  const octokit = request.defaults({ baseUrl: gh.apiUrl });
  const auth = createAppAuth({
    appId: gh.app.clientId,
    privateKey: gh.app.privateKey,
    request: octokit,
  });
  const asApp = octokit.defaults({ request: { hook: auth.hook } });

  assert.equal((await asApp('GET /app')).data.id, gh.app.id);
  const jwt = (await auth({ type: 'app' })).token;
  const installation = (await client(repo, jwt)('GET installation')).json;
  const { token, permissions } = await auth({
    type: 'installation',
    installationId: installation.id,
    repositoryIds: [repo.id],
    permissions: { contents: 'read' },
  });

  assert.ok(installation.id > 2 ** 32);
  assert.match(token, /^ghs_\d+_[\w.-]{400,}$/);
  assert.deepEqual(permissions, { metadata: 'read', contents: 'read' });
  assert.equal((await client(repo, token)('GET contents/a.txt')).status, 200);
  assert.equal((await client(other, token)('GET')).status, 404);

  const refused = await client(repo, token)('GET actions/runs');
  assertRefused(refused, 403, /not accessible by integration/);
  assert.equal(refused.headers['x-accepted-github-permissions'], 'actions=read');
});

test('a JWT must be right in every claim', async (t) => {
  const { gh, repo, api } = await simulate(t);
  const now = Math.floor(Date.now() / 1000);
  const getApp = (...args) => client(repo, makeJwt(gh, ...args))('GET /app');
  const otherKey = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey;

  assert.equal((await getApp({ iss: `${gh.app.id}` })).status, 200);
  assertRefused(await getApp({ iss: gh.app.id }), 401, /'iss'/);
  assertRefused(await getApp({ iss: `${gh.app.clientId}\n` }), 401, /'iss'/);
  assertRefused(await getApp({ iat: now + 60 }), 401, /'iat'/);
  assertRefused(await getApp({ exp: now - 1 }), 401, /'exp'/);
  assertRefused(await getApp({ exp: now + 660 }), 401, /too far in the future/);
  assertRefused(await getApp({}, otherKey), 401, /could not be decoded/);
  assertRefused(await api('GET /app'), 401, /could not be decoded/);
  assertRefused(await client(repo, makeJwt(gh))('GET /rate_limit'), 401, /Bad credentials/);

  gh.settings.clockSkewMs = -50_000;
  assertRefused(await getApp({ exp: now + 600 }), 401, /too far in the future/);
  const accepted = await getApp();
  assert.equal(accepted.status, 200);
  assert.ok(Date.parse(accepted.headers.date) <= Date.now() - 50_000);
});

test('a token grants no more than its installation has', async (t) => {
  const { gh, repo } = await simulate(t);
  const elsewhere = gh.createRepo('outsider/project', { installed: false });
  assertRefused(await requestToken(repo, { permissions: { pages: 'read' } }), 422, /not granted/);
  assertRefused(
    await requestToken(repo, { repository_ids: [elsewhere.id] }),
    422,
    /not accessible/,
  );
  assertRefused(
    await requestToken(repo, { repositories: ['owner/project'] }),
    422,
    /not accessible/,
  );
  assert.equal((await requestToken(repo, { repositories: ['project'] })).status, 201);
  assert.equal((await client(elsewhere, makeJwt(gh))('GET installation')).status, 404);

  repo.installation.suspended = true;
  assertRefused(await requestToken(repo), 403, /suspended/);
});

test('a token can be too new, expired or revoked', async (t) => {
  const { gh, repo, api } = await simulate(t);
  gh.settings.tokenLagMs = 60_000;
  assertRefused(await (await appClient(repo))('GET'), 401, /Bad credentials/);
  Object.assign(gh.settings, { tokenLagMs: 0, tokenLifetimeMs: 0 });
  assertRefused(await (await appClient(repo))('GET'), 401, /Bad credentials/);

  assert.equal((await api('DELETE /installation/token')).status, 204);
  assertRefused(await api('GET'), 401, /Bad credentials/);
});

test('writing a workflow takes its own permission', async (t) => {
  const { repo, api } = await simulate(t);
  const narrow = await appClient(repo, { permissions: { contents: 'write' } });
  const treeOf = (path) => ({ tree: [{ path, mode: '100644', content: 'x' }] });
  assert.equal((await narrow('POST git/trees', treeOf('x'))).status, 201);

  const refused = await narrow('POST git/trees', treeOf(WORKFLOW));
  assert.equal(refused.status, 403);
  assert.match(refused.headers['x-accepted-github-permissions'], /workflows=write/);

  const tree = (await api('POST git/trees', treeOf(WORKFLOW))).json.sha;
  const { sha } = (await narrow('POST git/commits', { tree, message: 'x' })).json;
  assert.equal((await narrow('POST git/refs', { ref: 'refs/heads/x', sha })).status, 403);
});

test('a personal token can do what its user can', async (t) => {
  const { gh, repo, api } = await simulate(t);
  repo.addUser('writer', 'write');
  repo.addUser('reader', 'read');
  const [writer, reader, outsider] = ['writer', 'reader', 'outsider'].map((login) =>
    client(repo, gh.personalToken(login)),
  );
  const ref = { ref: 'refs/heads/x', sha: repo.sha() };

  assert.equal((await writer('GET /user')).json.login, 'writer');
  assert.equal((await api('GET /user')).status, 403);
  assert.equal((await outsider('GET')).status, 404);
  assertRefused(await reader('POST git/refs', ref), 403, /personal access token/);
  assert.equal((await writer('POST git/refs', ref)).status, 201);
  assert.equal((await writer('POST check-runs', { name: 'x', head_sha: repo.sha() })).status, 403);
});

test('strangers read a public repository, and bots have no role', async (t) => {
  const { gh, repo, api } = await simulate(t);
  const ask = (login) => api(`GET collaborators/${encodeURIComponent(login)}/permission`);
  repo.addUser('maintainer', 'maintain');
  gh.user('outsider');

  const { permission, role_name } = (await ask('maintainer')).json;
  assert.deepEqual([permission, role_name], ['write', 'maintain']);
  assert.equal((await ask('outsider')).json.permission, 'none');
  repo.private = false;
  assert.equal((await ask('outsider')).json.permission, 'read');
  assert.equal((await ask('ranproof[bot]')).json.permission, 'none');
  gh.settings.botsAreUnknown = true;
  assert.equal((await ask('ranproof[bot]')).status, 404);
  assert.equal((await client(repo)('GET collaborators/owner/permission')).status, 401);
});
