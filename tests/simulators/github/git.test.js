import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';

import { assertRefused, claimViolation, client, requestToken, simulate } from './fixture.js';
import { GIT_ENV } from './git.js';

async function scratchRepo(gh) {
  const dir = mkdtempSync(join(gh.dir, 'scratch-'));
  const options = { cwd: dir, env: { ...GIT_ENV, GIT_TERMINAL_PROMPT: '0' } };
  const git = async (...args) => (await promisify(execFile)('git', args, options)).stdout.trim();
  await git('init');
  return { dir, git };
}

const withLogin = (repo, login) => repo.cloneUrl.replace('//', `//${login}@`);

test("git fetches a fork's commit from the base repository", async (t) => {
  const { gh, repo, token } = await simulate(t);
  const files = { 'a.txt': 'two\n', 'a/b': '', 'a-b': '' };
  const pull = repo.openPull({ user: 'outsider', fork: true, files });
  const first = pull.headSha;
  pull.push({ 'a.txt': 'three\n' });
  const { git } = await scratchRepo(gh);
  const url = withLogin(repo, `x-access-token:${token}`);

  await git('fetch', '--depth=1', url, first);
  assert.equal(await git('show', 'FETCH_HEAD:a.txt'), 'two');
  assert.equal(await git('rev-list', '--count', 'FETCH_HEAD'), '1');
  await git('-c', 'protocol.version=0', 'fetch', url, 'refs/pull/1/head');
  assert.equal(await git('rev-parse', 'FETCH_HEAD'), pull.headSha);
  await git('fsck', '--strict');
  assert.deepEqual(repo.branches(), ['main']);
});

test('only a private repository asks git for a token', async (t) => {
  const { gh, repo, token } = await simulate(t);
  const { git } = await scratchRepo(gh);
  const narrow = (await requestToken(repo, { permissions: { checks: 'read' } })).json.token;

  await assert.rejects(git('ls-remote', repo.cloneUrl), /could not read Username/);
  await assert.rejects(
    git('ls-remote', withLogin(repo, `owner:${token}`)),
    /Authentication failed/,
  );
  await assert.rejects(git('ls-remote', withLogin(repo, `x-access-token:${narrow}`)), /403/);
  repo.private = false;
  assert.match(await git('ls-remote', repo.htmlUrl), /refs\/heads\/main/);
  gh.inject('fetch', { status: 503 });
  await assert.rejects(git('ls-remote', repo.htmlUrl), /503/);
});

test('a work tree is served without its ignored files', async (t) => {
  const { gh } = await simulate(t);
  const { dir, git } = await scratchRepo(gh);
  for (const name of ['.gitignore', 'ignored', 'deleted'])
    writeFileSync(join(dir, name), 'ignored\n');
  writeFileSync(join(dir, 'script'), '', { mode: 0o755 });
  symlinkSync('script', join(dir, 'link'));
  await git('add', 'deleted');
  rmSync(join(dir, 'deleted'));

  const repo = gh.createRepo('owner/served', { directory: dir });
  await git('add', '--all');
  assert.equal(repo.git.resolve('main').tree, await git('write-tree'));
  assert.deepEqual(Object.keys(repo.readFiles('main')), ['.gitignore', 'link', 'script']);
});

test('contents and commits are found by any kind of ref', async (t) => {
  const { repo, api } = await simulate(t);
  repo.commit({ 'dir/a b': 'x'.repeat(100), big: 'x'.repeat(2 ** 20 + 1) });
  const pull = repo.openPull({ branch: 'topic/one', files: { 'a.txt': 'two\n' } });
  repo.tag('v1', pull.headSha);
  const get = (path, format) =>
    api(`GET ${path}`, undefined, { accept: `application/vnd.github.${format}` });

  for (const ref of [
    pull.headSha,
    pull.headSha.slice(0, 8),
    'topic/one',
    'v1',
    'refs/pull/1/head',
  ]) {
    assert.equal((await get(`commits/${ref}`, 'sha')).text, pull.headSha);
    assert.equal((await api(`GET commits/${encodeURIComponent(ref)}`)).json.sha, pull.headSha);
    assert.equal((await get(`contents/a.txt?ref=${ref}`, 'raw+json')).text, 'two\n');
  }
  assert.match((await api('GET contents/dir/a%20b')).json.content, /^(eHh4){15}\n/);
  assert.equal((await api('GET contents/big')).json.encoding, 'none');
  assert.equal((await api('GET contents/dir')).json[0].path, 'dir/a b');
  assertRefused(await api('GET contents/missing'), 404, /Not Found/);
  assertRefused(await api('GET contents/a.txt?ref=missing'), 404, /No commit found/);
  assertRefused(await api('GET commits/missing'), 422, /No commit found/);
});

test('three calls make a parentless branch', async (t) => {
  const { gh, repo, api } = await simulate(t);
  const entry = { path: 'dir/file', mode: '100644', type: 'blob', content: 'é\n' };
  const tree = (await api('POST git/trees', { tree: [entry] })).json.sha;
  const { sha, parents } = (await api('POST git/commits', { tree, message: 'm' })).json;
  const create = (ref) => api('POST git/refs', { ref, sha });

  assert.equal((await create('refs/heads/run/1')).status, 201);
  assert.deepEqual([parents, repo.readFiles('run/1')], [[], { 'dir/file': 'é\n' }]);
  assert.equal((await api('GET git/ref/heads/run/1')).json.object.sha, sha);
  assert.equal((await api('GET git/ref/heads/run')).status, 404);
  assert.equal((await api('GET git/matching-refs/heads/run/')).json.length, 1);
  assertRefused(await create('refs/heads/run/1'), 422, /already exists/);
  assertRefused(await create('refs/heads/run'), 422, /update failed/);
  assertRefused(await create('refs/heads/a..b'), 422, /not a valid ref/);
  claimViolation(gh, /not a valid ref/);
  assertRefused(
    await api('POST git/trees', { tree: [{ ...entry, path: '../x' }] }),
    422,
    /malformed/,
  );
  claimViolation(gh, /malformed/);

  gh.settings.refLagMs = 60_000;
  assert.equal((await api('GET git/ref/heads/run/1')).status, 404);
  assert.equal((await api('DELETE git/refs/heads/run/1')).status, 204);
  assertRefused(await api('DELETE git/refs/heads/run/1'), 422, /does not exist/);
});

test('an empty repository has no git database', async (t) => {
  const { gh, token } = await simulate(t);
  const api = client(gh.createRepo('owner/empty'), token);
  assertRefused(await api('POST git/refs', { ref: 'refs/heads/x', sha: 'x' }), 409, /empty/);
  assertRefused(await api('GET commits/main'), 409, /empty/);
});

test('rulesets are listed and enforced', async (t) => {
  const { repo, api } = await simulate(t);
  const create = (name) => api('POST git/refs', { ref: `refs/heads/${name}`, sha: repo.sha() });
  const named = {
    type: 'branch_name_pattern',
    parameters: { operator: 'ends_with', pattern: '/ok' },
  };
  repo.addRuleset({ include: ['new/**'], exclude: ['new/free'], rules: ['creation'] });
  repo.addRuleset({ include: ['kept/*'], rules: ['deletion', named] });
  repo.addRuleset({ include: ['signed'], rules: ['required_signatures'] });

  const rules = (await api('GET rules/branches/kept/x')).json;
  assert.deepEqual(
    rules.map(({ type }) => type),
    ['deletion', 'branch_name_pattern'],
  );
  assertRefused(await create('new/a/b'), 422, /creations being restricted/);
  assertRefused(await create('kept/x'), 422, /must match/);
  assertRefused(await create('signed'), 422, /verified signatures/);
  await create('new/free');
  await create('kept/ok');
  assertRefused(await api('DELETE git/refs/heads/kept/ok'), 422, /rule violations/);
  assert.deepEqual(repo.branches(), ['kept/ok', 'main', 'new/free']);
});
