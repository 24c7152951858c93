import assert from 'node:assert/strict';
import { test } from 'node:test';

import {
  assertRefused,
  claimViolation,
  printed,
  pushWorkflow,
  send,
  simulate,
  WORKFLOW,
  workflow,
} from './fixture.js';

const DISPATCHED = workflow(['echo "${{ inputs.id }}"'], {
  on: { workflow_dispatch: { inputs: { id: { required: true } } } },
  'run-name': 'job ${{ inputs.id }}',
});

const dispatcher = (api) => (body, headers) =>
  api(
    'POST actions/workflows/job.yml/dispatches',
    { ref: 'main', inputs: { id: '7' }, ...body },
    headers,
  );

test('a push starts the workflows that want it', async (t) => {
  const { gh, repo, api } = await simulate(t);
  const files = {
    [WORKFLOW]: workflow(['true'], { on: { push: { branches: ['run/**', '!run/no'] } } }),
  };
  for (const branch of ['other', 'run/no']) repo.commit(files, { branch });
  repo.commit(files, { branch: 'run/skipped', message: 'x [skip ci]' });
  repo.tag('run/tag', 'other');
  const sha = repo.commit(files, { branch: 'run/a/b', message: 'wanted' });
  const run = await repo.waitForRun();
  assert.deepEqual(
    repo.workflowRuns().map(({ branch }) => branch),
    ['run/a/b'],
  );

  const count = async (query) => (await api(`GET actions/runs?${query}`)).json.total_count;
  const created = gh.timestamp(run.createdAt);
  assert.equal(await count(`head_sha=${sha}&event=push&branch=run/a/b&created=>=${created}`), 1);
  for (const query of [
    `head_sha=${repo.sha()}`,
    'event=delete',
    'branch=x',
    `created=>${created}`,
  ]) {
    assert.equal(await count(query), 0);
  }
});

test("deleting a branch starts the owner's delete workflows", async (t) => {
  const { repo, api } = await simulate(t);
  repo.commit({ [WORKFLOW]: workflow(['echo ${{ github.event.ref }}'], { on: 'delete' }) });
  repo.commit({ b: '' }, { branch: 'scratch' });
  await api('DELETE git/refs/heads/scratch');
  assert.ok(printed((await repo.waitForRun({ event: 'delete' })).jobs[0]).includes('scratch'));
});

test('a dispatch returns its run only when asked', async (t) => {
  const { repo, api } = await simulate(t);
  const dispatch = dispatcher(api);
  repo.commit({ [WORKFLOW]: DISPATCHED }, { branch: 'topic' });
  assert.equal((await dispatch({ ref: 'topic' })).status, 404);
  repo.commit({ [WORKFLOW]: DISPATCHED });

  assert.equal((await dispatch()).status, 204);
  assert.equal((await dispatch({}, { 'x-github-api-version': '2026-03-10' })).status, 200);
  const id = (await dispatch({ return_run_details: true })).json.workflow_run_id;
  assert.ok(printed((await repo.waitForRun({ id })).jobs[0]).includes('7'));
  const [newest] = (await api('GET actions/workflows/job.yml/runs')).json.workflow_runs;
  assert.deepEqual([newest.id, newest.display_title], [id, 'job 7']);
});

test('a dispatch is checked against its workflow', async (t) => {
  const { gh, repo, api } = await simulate(t);
  const dispatch = dispatcher(api);
  repo.commit({ [WORKFLOW]: DISPATCHED });
  const many = Object.fromEntries(Array.from({ length: 26 }, (_, n) => [`n${n}`, '']));

  assertRefused(await dispatch({ ref: repo.sha() }), 422, /No ref found/);
  assertRefused(await dispatch({ inputs: {} }), 422, /Required input 'id'/);
  assertRefused(await dispatch({ inputs: { id: '1', other: '' } }), 422, /Unexpected inputs/);
  assertRefused(await dispatch({ inputs: { id: 'x'.repeat(65_536) } }), 422, /too large/);
  assertRefused(await dispatch({ inputs: many }), 422, /more than 25/);
  claimViolation(gh, /more than 25/);

  repo.actions.disableWorkflow('job.yml');
  assert.equal((await api('GET actions/workflows/job.yml')).json.state, 'disabled_manually');
  assertRefused(await dispatch(), 422, /disabled workflow/);
  assert.deepEqual(repo.workflowRuns(), []);
});

test('Enterprise Server lacks the newer features', async (t) => {
  const { gh, repo, api } = await simulate(t, { ghes: true });
  const dispatch = dispatcher(api);
  assert.equal(gh.apiUrl, `${gh.url}/api/v3`);
  repo.commit({ [WORKFLOW]: DISPATCHED });
  assertRefused(await dispatch({ return_run_details: true }), 422, /not a permitted key/);
  claimViolation(gh, /does not take/);
  claimViolation(gh, /not a permitted key/);
  assert.equal((await dispatch()).status, 204);

  const { id, headSha } = await repo.waitForRun({ conclusion: 'success' });
  repo.openPull({ files: { b: '' } });
  const paths = [
    '',
    'pulls',
    'pulls/1',
    'commits/main',
    `commits/${headSha}/check-runs`,
    'actions/runs',
  ];
  for (const path of [...paths, `actions/runs/${id}/attempts/1/jobs`, 'contents/a.txt']) {
    assert.equal((await api(`GET ${path}`)).status, 200);
  }
  const run = await pushWorkflow(repo, workflow(['true'], { 'cache-mode': 'none' }));
  assert.match(run.errors[0], /cache-mode/);
});

test("an invalid workflow fails to start, by GitHub's parser", async (t) => {
  const { repo } = await simulate(t);
  const cases = [
    ['on: [push', /flow sequence/i],
    [workflow(['true'], { 'cache-modes': 'none' }), /cache-modes/],
    [workflow(['true'], { 'cache-mode': 'never' }), /never/],
    [workflow(['echo ${{ nothing.here }}']), /nothing/],
    [workflow([{ run: 'true', if: 'secrets.A' }]), /secrets/],
    [workflow(['true'], { permissions: { contents: 'all' } }), /all/],
  ];
  for (const [text, error] of cases) {
    const run = await pushWorkflow(repo, text);
    assert.deepEqual([run.conclusion, run.jobs], ['startup_failure', []]);
    assert.match(run.errors.join(), error);
  }
  const valid = workflow(['true'], { 'cache-mode': 'none', job: { 'cache-mode': 'read' } });
  assert.equal((await pushWorkflow(repo, valid)).conclusion, 'success');
});

test('a run can end with no jobs', async (t) => {
  const { gh, repo, api } = await simulate(t);
  const fates = { hold: 'action_required', startup_failure: 'startup_failure', failure: 'failure' };
  for (const [fate, conclusion] of Object.entries(fates)) {
    gh.inject('run', { fate });
    const { id } = await pushWorkflow(repo, workflow(['true']));
    assert.equal((await api(`GET actions/runs/${id}`)).json.conclusion, conclusion);
    assert.deepEqual((await api(`GET actions/runs/${id}/attempts/1/jobs`)).json.jobs, []);
  }
});

test("a repository's settings can stop a run", async (t) => {
  const { gh, repo } = await simulate(t);
  const errors = async (step) => (await pushWorkflow(repo, workflow([step]))).errors.join();
  const pinned = { uses: `actions/checkout@${'a'.repeat(40)}` };
  repo.actions.shaPinningRequired = true;
  assert.match(await errors({ uses: 'actions/checkout@v4' }), /not allowed/);
  assert.equal(await errors(pinned), '');
  repo.actions.allowedActions = 'local_only';
  assert.match(await errors(pinned), /not allowed/);
  assert.equal(await errors('true'), '');

  gh.inject('run', { fate: 'ignored' });
  repo.commit({ [WORKFLOW]: workflow(['true']) }, { branch: 'silent' });
  repo.actions.enabled = false;
  repo.commit({ b: '' }, { branch: 'silent' });
  Object.assign(repo.actions, { enabled: true, allowedActors: ['writer'] });
  assert.match(await errors('true'), /owner is not allowed/);
  assert.deepEqual(repo.workflowRuns({ branch: 'silent' }), []);
});

test('billing fails a job that never had a runner', async (t) => {
  const { gh, repo, api } = await simulate(t);
  gh.inject('run', { fate: 'billing' });
  const { id } = await pushWorkflow(repo, workflow(['true']));
  const [job] = (await api(`GET actions/runs/${id}/jobs`)).json.jobs;
  assert.deepEqual([job.conclusion, job.steps, job.runner_id], ['failure', [], 0]);
  assert.equal((await api(`GET actions/jobs/${job.id}/logs`)).status, 404);
  assert.match((await api(`GET ${job.check_run_url}/annotations`)).json[0].message, /payments/);
});

test('a queued job waits until it is cancelled or released', async (t) => {
  const { gh, repo, api } = await simulate(t);
  gh.inject('run', { fate: 'queued' });
  const held = await pushWorkflow(repo, workflow(['true']), 'queued');
  const odd = await pushWorkflow(repo, workflow(['true'], { job: { 'runs-on': 'odd' } }), 'queued');
  assert.equal((await api(`POST actions/runs/${odd.id}/cancel`)).status, 202);
  assert.equal((await repo.waitForRun({ id: odd.id })).conclusion, 'cancelled');
  assert.equal((await api(`POST actions/runs/${odd.id}/cancel`)).status, 409);

  assert.equal((await api(`GET actions/runs/${held.id}/jobs`)).json.jobs[0].status, 'queued');
  held.jobs[0].release();
  assert.equal((await repo.waitForRun({ id: held.id })).conclusion, 'success');
});

test('a second attempt leaves the first readable', async (t) => {
  const { repo, api } = await simulate(t);
  const run = await pushWorkflow(repo, workflow(['exit $((GITHUB_RUN_ATTEMPT - 1))']));
  await run.rerun();
  const get = async (path) => (await api(`GET actions/runs/${run.id}${path}`)).json;
  assert.deepEqual(
    [(await get('')).run_attempt, (await get('/jobs')).jobs[0].conclusion],
    [2, 'failure'],
  );
  assert.equal((await get('/attempts/1')).conclusion, 'success');

  const [first] = (await get('/attempts/1/jobs')).jobs;
  const { location } = (await api(`GET actions/jobs/${first.id}/logs`)).headers;
  assert.doesNotMatch((await send('GET', location)).text, /exit code/);
});

test('a run can be slow to appear, and its job slow to start', async (t) => {
  const { repo } = await simulate(t, { runDelayMs: 100, queueDelayMs: 100 });
  const run = await pushWorkflow(repo, workflow(['true']));
  const [{ queuedAt, startedAt }] = run.jobs;
  assert.ok(queuedAt - run.createdAt >= 50);
  assert.ok(startedAt - queuedAt >= 100);
});
