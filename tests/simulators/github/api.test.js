import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertRefused, claimViolation, send, simulate } from './fixture.js';
import { startGitHub } from './index.js';

test('a request that breaks the protocol is refused and recorded', async (t) => {
  const { gh, api } = await simulate(t);
  const cases = [
    [() => send('GET', `${gh.apiUrl}/rate_limit`), 403, /User-Agent/],
    [() => api('GET', undefined, { 'x-github-api-version': '2020-01-01' }), 400, /not supported/],
    [() => api('POST git/refs', '{"ref":'), 400, /parsing JSON/],
    [() => api('POST git/refs', { ref: 'refs/heads/x' }), 422, /required property 'sha'/],
    [() => api('POST git/commits', { message: 1, tree: 'x' }), 422, /message must be string/],
    [() => api('GET actions/runs?status=startup_failure'), 422, /allowed values/],
    [() => api('GET actions/runs?created=yesterday'), 422, /not a date/],
    [() => api('GET actions/runs/1.5e10'), 404, /Not Found/],
    [() => api('GET no-such-thing'), 404, /Not Found/],
    [() => api('GET issues'), 501, /not simulated/],
  ];
  for (const [ask, status, message] of cases) {
    assertRefused(await ask(), status, message);
    claimViolation(gh, message);
  }
  assert.equal((await api('GET actions/runs?headsha=x')).status, 200);
  claimViolation(gh, /does not take 'headsha'/);
});

test('an invalid reply is recorded', async (t) => {
  const { gh, repo, api } = await simulate(t);
  repo.defaultBranch = null;
  await api('GET');
  claimViolation(gh, /^simulator: repos\/get: reply\/default_branch must be string/);
});

test('calls are logged, and writes counted', async (t) => {
  const { gh, repo, api } = await simulate(t);
  await api('GET');
  await api('POST git/refs', { ref: 'refs/heads/x', sha: repo.sha() });
  assert.deepEqual(
    gh.calls.map((call) => [call.operationId, call.credential, call.status]),
    [
      ['apps/create-installation-access-token', 'jwt', 201],
      ['repos/get', 'installation', 200],
      ['git/create-ref', 'installation', 201],
    ],
  );
  assert.deepEqual(gh.writes(), gh.callsTo('git/create-ref'));
});

test('an unchanged resource is 304, and free', async (t) => {
  const { repo, api } = await simulate(t);
  const first = await api('GET commits/main');
  const again = () => api('GET commits/main', undefined, { 'if-none-match': first.headers.etag });
  const second = await again();
  assert.equal(second.status, 304);
  assert.equal(second.headers['x-ratelimit-remaining'], '4999');
  assert.equal((await api('GET /rate_limit')).json.rate.used, 1);
  repo.commit({ b: '' });
  assert.equal((await again()).status, 200);
});

test('a renamed repository redirects to its id', async (t) => {
  const { gh, repo, api } = await simulate(t);
  repo.rename('renamed');
  const ref = { ref: 'refs/heads/x', sha: repo.sha() };
  const read = await api('GET /repos/owner/project');
  const write = await api('POST /repos/owner/project/git/refs', ref);

  assert.deepEqual([read.status, write.status], [301, 307]);
  assert.equal(read.headers.location, `${gh.apiUrl}/repositories/${repo.id}`);
  assert.deepEqual(repo.branches(), ['main']);
  assert.equal((await api(`POST ${write.headers.location}`, ref)).status, 201);
});

test("a pull request's files come in pages", async (t) => {
  const { repo, api } = await simulate(t);
  const added = Object.fromEntries(Array.from({ length: 129 }, (_, n) => [`new/${n}`, `${n}\n`]));
  const pull = repo.openPull({ files: { ...added, 'a.txt': null, 'b.txt': 'one\n' } });
  repo.commit({ later: '' });

  const first = await api('GET pulls/1/files?per_page=500');
  const second = await api(`GET ${/<([^>]+)>; rel="next"/.exec(first.headers.link)[1]}`);
  assert.deepEqual([first.json.length, second.json.length], [100, 30]);
  assert.doesNotMatch(second.headers.link, /next/);
  assert.deepEqual([first.json[0].status, first.json[0].previous_filename], ['renamed', 'a.txt']);

  const { head, changed_files, additions } = (await api('GET pulls/1')).json;
  assert.deepEqual([head.sha, changed_files, additions], [pull.headSha, 130, 129]);
  const newer = await api('GET pulls', undefined, { 'x-github-api-version': '2026-03-10' });
  assert.equal('merge_commit_sha' in newer.json[0], false);
  pull.close();
  assert.deepEqual((await api('GET pulls')).json, []);
});

test('a check run keeps its annotations and completes', async (t) => {
  const { repo, api } = await simulate(t);
  const annotation = {
    path: 'a',
    start_line: 1,
    end_line: 1,
    annotation_level: 'notice',
    message: 'm',
  };
  const output = { title: 't', summary: 's', annotations: Array(50).fill(annotation) };
  const create = (name) => api('POST check-runs', { name, head_sha: repo.sha(), output });
  await create('tests');
  await create('lint');
  const { id } = (await create('tests')).json;
  await api(`PATCH check-runs/${id}`, { conclusion: 'failure', output });

  assert.equal((await repo.waitForCheck()).id, id);
  assert.equal((await api(`GET check-runs/${id}`)).json.output.annotations_count, 100);
  assert.equal((await api(`GET check-runs/${id}/annotations?page=4`)).json.length, 10);
  const list = async (query) => (await api(`GET commits/heads/main/check-runs?${query}`)).json;
  assert.deepEqual(
    (await list('check_name=tests')).check_runs.map((check) => check.id),
    [id],
  );
  assert.equal((await list('check_name=tests&filter=all')).total_count, 2);
});

test('a check run is held to its limits', async (t) => {
  const { gh, repo, api } = await simulate(t);
  const create = (fields) => api('POST check-runs', { name: 'x', head_sha: repo.sha(), ...fields });
  const output = (fields) => ({ output: { title: 't', summary: 's', ...fields } });
  const note = { path: 'a', start_line: 1, end_line: 2, annotation_level: 'notice', message: 'm' };
  const noted = (fields) => output({ annotations: [{ ...note, ...fields }] });
  const action = { label: 'l', description: 'd', identifier: 'i' };
  const cases = [
    [output({ summary: 'é'.repeat(32_768) }), /summary: only 65535 bytes/],
    [output({ text: 'é'.repeat(32_768) }), /text: only 65535 bytes/],
    [output({ annotations: Array(51).fill(note) }), /more than 50/],
    [noted({ message: 'é'.repeat(32_769) }), /message: only/],
    [noted({ title: 't'.repeat(256) }), /title is too long/],
    [noted({ start_column: 1 }), /columns/],
    [{ actions: Array(4).fill(action) }, /more than 3/],
    [{ actions: [{ ...action, label: 'l'.repeat(21) }] }, /more than 20/],
    [{ status: 'completed' }, /conclusion/],
    [{ started_at: 'now' }, /date-time/],
  ];
  for (const [fields, message] of cases) {
    assertRefused(await create(fields), 422, message);
    claimViolation(gh, message);
  }
  assertRefused(await create({ head_sha: 'f'.repeat(40) }), 422, /No commit found/);
  assert.deepEqual(repo.checkRuns(), []);
  assert.equal((await create(output({ summary: 'x'.repeat(65_535) }))).status, 201);
});

test('a misspelt option is an error', async () => {
  await assert.rejects(startGitHub({ queueDelay: 1 }), /unknown option 'queueDelay'/);
});
