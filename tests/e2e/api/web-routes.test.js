// What the service does for its web page: filters, usage, fixes, sessions and links.
import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { assertHas, cli, needsProgram, root, start, startService, writeConfig } from '../../lib/harness.js';
import { nextCheck, quick, startPulls } from '../../lib/pull-requests.js';
import { createWorkspace } from '../../lib/workspace.js';

async function sql(dataDir, text) {
  const args = ['-cmd', '.timeout 5000', path.join(dataDir, 'ranproof.db')];
  const { stdout, stderr } = await start('sqlite3', args, { input: text }).done;
  assert.equal(stderr, '');
  return stdout.trim();
}

async function listed(service, query, token) {
  const { json } = await service.call('GET', `/v1/runs?${query}`, undefined, { token });
  return json.runs.map(({ title, id }) => title ?? id);
}

/** Gives the options that a browser's requests would have. */
async function signIn(service, token, origin = service.url) {
  const { headers, json } = await service.call('POST', '/v1/session', undefined, { token, headers: { origin } });
  const setCookie = headers.get('set-cookie');
  return { setCookie, token: null, headers: { cookie: setCookie.split(';')[0], authorization: `Session ${json.proof}` } };
}

test('a service with a public address', needsProgram('sqlite3'), async (t) => {
  const { repo, service } = await startPulls(t, quick, { config: { public_url: 'https://ci.example/' } });
  const status = async (method, route, options) => (await service.fetch(route, { method, ...options })).status;
  const asker = await service.createToken('exec:ask');
  const passed = await service.run({ command: ['echo', 'a'] });
  await service.run({ command: '\n exit 3\necho more' });
  await service.run({ command: 'sleep 9', timeout_ms: 50 });
  await service.submit({ command: 'echo asked' }, { token: asker });
  const check = await nextCheck(repo, repo.openPull({ user: 'writer', files: { b: 'b' } }), 1);

  await t.test('filters runs', async () => {
    for (const [query, titles] of Object.entries({
      'state=awaiting_approval': ['echo asked'],
      'state=done': ['test', 'sleep 9', 'exit 3…', 'echo a'],
      'ending=timed_out': ['sleep 9'],
      'ending=exited': ['test', 'exit 3…', 'echo a'],
      'outcome=failed': ['sleep 9', 'exit 3…'],
      'outcome=failed&ending=exited': ['exit 3…'],
      'outcome=passed&provider=namespace': ['echo a'],
      'provider=actions': ['test'],
      'repo=Owner%2FProject': ['test'],
      'repo=owner/project&outcome=failed': [],
      'outcome=passed&limit=1': ['test'],
      [`state=done&before=${passed.id}`]: [],
    })) assert.deepEqual(await listed(service, query), titles, query);
    for (const query of ['state=runing', 'ending=', 'outcome=1', 'repo=a', 'repo=a/%zz', 'provider=%20']) {
      assertHas(await service.call('GET', `/v1/runs?${query}`), { status: 400, json: { code: 'invalid_request' } });
    }
  });

  await t.test("shows no more of others' runs through a filter", async () => {
    const approver = await service.createToken('approve');
    for (const query of ['', 'provider=namespace', 'state=awaiting_approval']) {
      for (const token of [asker, approver]) assert.deepEqual(await listed(service, query, token), ['echo asked']);
    }
    for (const query of ['ending=timed_out', 'repo=owner/project']) assert.deepEqual(await listed(service, query, approver), []);
  });

  await t.test('counts minutes by repository and day', async () => {
    const usage = async (token) => (await service.call('GET', '/v1/usage?days=7', undefined, { token })).json;
    await service.sql('UPDATE runs SET created_ms = created_ms - 2 * 86400000 WHERE repo_id > 0');
    const { since, repos } = await usage();
    const { json: { runs: [run] } } = await service.call('GET', '/v1/runs?provider=actions');
    const day = Math.floor((Date.parse(run.created_at) - Date.parse(since)) / 86400000);
    assert.deepEqual(repos, [{ repo: 'owner/project', runs: 1, minutes: 1, daily: Array.from({ length: 7 }, (_, i) => Number(i === day)) }]);
    for (const token of [await service.createToken('admin', 'other/*'), await service.createToken('exec', 'owner/*')]) {
      assert.deepEqual((await usage(token)).repos, []);
    }
  });

  await t.test("gives a verification's fixes, with the patch of a workspace that is gone", async () => {
    const workspace = await createWorkspace(service, { repo: repo.fullName });
    await workspace.put('a.txt', 'two\n');
    const fixes = [{ id: 'a', patch: 'nonsense' }, { id: 'b', workspace: workspace.id }];
    const run = await service.run({ repo: repo.fullName, provider: 'namespace', fixes });
    await service.fetch(`/v1/workspaces/${workspace.id}`, { method: 'DELETE' });
    const { json } = await service.call('GET', `/v1/runs/${run.id}/fixes`);
    assertHas(json.fixes, { length: 2, 0: fixes[0], 1: { ...fixes[1], patch: /^-one\n\+two$/m } });
    assert.equal(run.title, 'Verify 2 fixes');
    assert.equal(await status('GET', `/v1/runs/${run.id}/fixes`, { token: asker }), 404);
    assert.deepEqual((await service.call('GET', `/v1/runs/${passed.id}/fixes`)).json, { fixes: [] });
  });

  await t.test('takes a session only with both its cookie and its proof', async () => {
    const [session, other] = [await signIn(service), await signIn(service)];
    const { cookie, authorization } = session.headers;
    assert.match(session.setCookie, /^ranproof=\w{64}; .*HttpOnly; SameSite=Strict$/);
    assert.equal(await status('GET', '/v1/runs', session), 200);
    for (const headers of [{ cookie }, { authorization }, { ...other.headers, cookie }]) {
      assert.equal(await status('POST', `/v1/runs/${passed.id}/cancel`, { token: null, headers }), 401);
    }
    const secure = await signIn(service, service.token, 'https://ci.example');
    assert.match(secure.setCookie, /^__Host-ranproof=.*; Secure$/);
    assert.equal(await status('GET', '/v1/runs', secure), 200);
  });

  await t.test('lets a session start nothing, nor renew itself', async () => {
    const session = await signIn(service);
    for (const route of ['/v1/runs', '/v1/workspaces', '/v1/session', '/mcp']) assert.equal(await status('POST', route, session), 403);
  });

  await t.test('ends a session on signing out, with time, and with its token', async () => {
    for (const end of [
      (session) => status('DELETE', '/v1/session', session),
      () => service.sql(`UPDATE sessions SET expires_ms = ${Date.now()}`),
      async () => cli(t, ['token', 'revoke', '--config', service.file, await service.sql('SELECT MAX(id) FROM tokens')]),
    ]) {
      const session = await signIn(service, await service.createToken('tasks'));
      assert.equal(await status('GET', '/v1/session', session), 200);
      await end(session);
      assert.equal(await status('GET', '/v1/session', session), 401);
    }
  });

  await t.test('links a check to its run, to read and no more, until the link expires', async () => {
    const [, id, key] = check.details_url.match(/^https:\/\/ci\.example\/#\/runs\/(\w+)\?key=(.+)$/);
    const by = (text) => ({ token: null, headers: { authorization: `Link ${text}` } });
    await service.restart();
    for (const part of ['', '/events', '/stdout', '/stderr', '/fixes']) {
      assert.equal(await status('GET', `/v1/runs/${id}${part}`, by(key)), 200);
      assert.equal(await status('GET', `/v1/runs/${passed.id}${part}`, by(key)), 404);
    }
    for (const route of ['/v1/runs', '/v1/usage', '/v1/workspaces', '/v1/session']) assert.equal(await status('GET', route, by(key)), 403);
    for (const action of ['cancel', 'approve', 'deny']) assert.equal(await status('POST', `/v1/runs/${id}/${action}`, by(key)), 403);
    for (const altered of [key.replace(id, passed.id), key.replace(/\.(\d+)\./, '.9$1.'), key.slice(0, -1), `${key}.`, '..']) {
      assertHas(await service.call('GET', `/v1/runs/${id}`, undefined, by(altered)), { status: 401, json: { detail: /not valid/ } });
    }
    const old = `${id}.${Math.floor(Date.now() / 1000) - 1}.`;
    const signature = createHmac('sha256', await service.sql("SELECT secret FROM secrets WHERE name <> 'previews'")).update(old).digest('base64url');
    assertHas(await service.call('GET', `/v1/runs/${id}`, undefined, by(old + signature)), { status: 401, json: { detail: /expired/ } });
  });

  await t.test('lets the operator revoke every link and end every session', async () => {
    const linkOf = ({ details_url: url }) => {
      const [, id, key] = url.match(/runs\/(\w+)\?key=(.+)$/);
      return () => status('GET', `/v1/runs/${id}`, { token: null, headers: { authorization: `Link ${key}` } });
    };
    const { token, headers } = await signIn(service, service.token, 'https://ci.example');
    const statuses = async () => [await linkOf(check)(), await status('GET', '/v1/runs', { token, headers }), await status('GET', '/v1/runs')];
    const web = (action) => cli(t, ['web', action, '--config', service.file]);
    assert.deepEqual(await statuses(), [200, 200, 200]);
    assertHas(await web('revoke-links'), { status: 0, stdout: 'revoked every link\n' });
    assert.deepEqual(await statuses(), [401, 200, 200]);
    assertHas(await web('end-sessions'), { status: 0, stdout: 'ended every session\n' });
    assert.deepEqual(await statuses(), [401, 401, 200]);
    assert.equal(await linkOf(await nextCheck(repo, repo.openPull({ user: 'writer', files: { c: 'c' } }), 1))(), 200);
  });

  await t.test('serves the page, and only its files, under a strict policy', async () => {
    const { headers } = await service.fetch('/', { token: null });
    assert.match(headers.get('content-security-policy'), /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'.*trusted-types 'none'$/);
    assert.equal(await (await service.fetch('/web/log.js')).text(), fs.readFileSync(path.join(root, 'src/service/web/log.js'), 'utf8'));
    for (const name of ['files.c', '..%2Fserver%2Fpage.c', '']) assert.equal(await status('GET', `/web/${name}`), 404);
  });
});

test('runs from before there were filters are found by them', needsProgram('sqlite3'), async (t) => {
  const file = writeConfig(t, { database_url: undefined });
  const dataDir = path.join(path.dirname(file), 'data');
  const row = (id, ending, code) => `INSERT INTO runs (id, owner, state, provider, summary, created_ms, finished_ms)
    VALUES ('${id}', 'app', 'done', 'namespace', '${JSON.stringify({ ending, exit_code: code, signal: null, reason: null, duration_ms: 1 })}', 1, ${Date.now()});`;
  fs.mkdirSync(dataDir, { mode: 0o700 });
  await sql(dataDir, `${fs.readFileSync(path.join(root, 'src/service/store/migrations/1.sql'))}
    CREATE TABLE migrations (version INTEGER PRIMARY KEY, applied_ms BIGINT NOT NULL); INSERT INTO migrations VALUES (1, 1);
    ${row('run_1', 'exited', 0)} ${row('run_2', 'exited', 1)} ${row('run_3', 'cancelled', null)}`);
  const service = await startService(t, {}, file);
  assert.deepEqual(await listed(service, 'outcome=passed'), ['run_1']);
  assert.deepEqual(await listed(service, 'outcome=failed'), ['run_3', 'run_2']);
  assert.deepEqual(await listed(service, 'ending=cancelled'), ['run_3']);
});
