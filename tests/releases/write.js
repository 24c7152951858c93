// RANPROOF_BUILD=DIR node tests/releases/write.js NAME: has a release write NAME.tar.xz. See README.md.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

import {
  assertHas, branchesGone, cli, dispatchFiles, root, startService, startSimulator, tempDir, until, withCleanup,
  writeFiles,
} from '../lib/harness.js';
import { createDatabase, postgresProgram } from '../lib/postgres.js';
import { startPostgres } from '../lib/replicas.js';
import { assertVerdicts } from '../lib/verify.js';
import { createWorkspace } from '../lib/workspace.js';
import { FILES, FIXES, PUBLIC_URL, SETTINGS, VERDICTS, readReply, saveGitHub } from './scenario.js';

const [COMMIT_MODE, DISPATCH_MODE] = ['owner/plain', 'owner/dispatch'];

async function makeTokens(service) {
  const tokens = { admin: service.token, asker: await service.createToken('exec:ask'), approver: await service.createToken('approve') };
  tokens.oneRepo = await service.createToken('exec', COMMIT_MODE);
  return tokens;
}

async function finishRuns(service, tokens, workspace) {
  const decided = async (action) => {
    const run = await service.submit({ command: `echo ${action}` }, { token: tokens.asker });
    assertHas(await service.call('POST', `/v1/runs/${run.id}/${action}`, undefined, { token: tokens.approver }), { status: 200 });
    return service.finish(run);
  };
  const runs = {
    failed: await service.run({ command: "printf 'a\\377'; echo oops >&2; exit 3", metadata: { from: 'fixture' } }),
    keyed: await service.finish(await service.submit({ command: 'echo once' }, { headers: { 'idempotency-key': 'k' } })),
    timedOut: await service.run({ command: 'sleep 600', timeout_ms: 100 }),
    verification: await service.run({ repo: COMMIT_MODE, provider: 'namespace', fixes: FIXES }),
    onActions: await service.run({ repo: COMMIT_MODE, command: 'cat check' }),
    inWorkspace: await workspace.run({ command: 'echo made >made; ln -s made link; echo kept >~/home' }),
    approved: await decided('approve'),
    denied: await decided('deny'),
  };
  assertVerdicts(runs.verification, VERDICTS);
  for (const name of ['keyed', 'onActions', 'inWorkspace', 'approved']) assertHas(runs[name], { exit_code: 0 });
  return runs;
}

/** Leaves a run at each stage before its end. A command prints its own name here. */
async function beginRuns(gh, service, tokens) {
  // From now on a job that starts stays in its first step.
  gh.settings.stepPrefix = ['sh', '-c', 'sleep 600'];
  const runs = {};
  for (const [name, repo, status, request] of [
    ['queuedOnActions', COMMIT_MODE, 'queued'],
    ['runningOnActions', COMMIT_MODE, 'in_progress'],
    ['dispatched', DISPATCH_MODE, 'queued'],
    ['verifying', DISPATCH_MODE, 'in_progress', { fixes: FIXES }],
  ]) {
    if (status === 'queued') gh.inject('run', { fate: 'queued' });
    runs[name] = await service.submit({ repo, ...request ?? { command: `echo ${name}` } });
    const member = status === 'queued' ? '"run"' : '"running_ms"';
    const state = () => service.sql(`SELECT provider_state FROM runs WHERE id = '${runs[name].id}'`);
    await until(async () => (await state()).includes(member), `${name} to be ${status}`);
  }
  runs.waitingForSlot = await service.submit({ repo: COMMIT_MODE, command: 'echo waitingForSlot' });
  await service.watch(runs.waitingForSlot, ({ commit }) => commit, 'its commit to be looked up');
  runs.awaitingApproval = await service.submit({ command: 'echo awaitingApproval' }, { token: tokens.asker });
  await service.watch(runs.awaitingApproval, ({ approval }) => approval?.digest, 'its digest');
  return runs;
}

async function readReplies(service, finished, workspace) {
  const routes = [
    ...Object.values(finished).flatMap(({ id }) => ['', '/stdout', '/stderr', '/events'].map((rest) => `/v1/runs/${id}${rest}`)),
    '/v1/runs?state=done',
    ...['/diff', '/files/made', '/files/put.txt'].map((rest) => `/v1/workspaces/${workspace.id}${rest}`),
  ];
  const replies = {};
  for (const route of routes) replies[route] = await readReply(service, route);
  return replies;
}

/** Fills a store, and leaves in `dir` the service's data, GitHub's, and what the tests are to expect. */
async function writeStore(t, dir, committed, database) {
  const gh = await startSimulator(t, { pathPrefix: [] });
  const repo = gh.createRepo(COMMIT_MODE, { files: FILES, private: true });
  gh.createRepo(DISPATCH_MODE, { files: { ...FILES, ...committed }, private: true });
  const service = await startService(t, { gh, ...SETTINGS, database_url: database });
  const tokens = await makeTokens(service);
  const workspace = await createWorkspace(service, { repo: COMMIT_MODE });
  await workspace.put('put.txt', 'put\n');

  const finished = await finishRuns(service, tokens, workspace);
  await branchesGone(repo);
  const replies = await readReplies(service, finished, workspace);
  const unfinished = await beginRuns(gh, service, tokens);
  const digest = (await service.call('GET', `/v1/runs/${unfinished.awaitingApproval.id}`)).json.approval.digest;
  const tokenList = await cli(t, ['token', 'list', '--config', service.file]);
  fs.mkdirSync(dir);
  if (!database) assertHas(await cli(t, ['backup', `${dir}/backup`, '--config', service.file]), { status: 0 });
  await service.stop();

  const ids = (runs) => Object.fromEntries(Object.entries(runs).map(([name, { id }]) => [name, id]));
  const expected = {
    time: Date.now(), tokens, tokenList: tokenList.stdout, workspace: workspace.id, digest, replies,
    finished: ids(finished), unfinished: ids(unfinished),
  };
  writeFiles(dir, { 'expected.json': JSON.stringify(expected, null, 1), 'github.json': JSON.stringify(saveGitHub(gh), null, 1) });
  fs.renameSync(service.dataDir, `${dir}/data`);
  if (database) {
    // Only the latest versions of psql know \restrict.
    const dump = execFileSync(postgresProgram('pg_dump'), ['--no-owner', database], { encoding: 'utf8', maxBuffer: Infinity });
    writeFiles(dir, { 'dump.sql': dump.replace(/^\\(un)?restrict .*\n/gm, '') });
  }
}

const [name] = process.argv.slice(2);
assert.ok(name && process.env.RANPROOF_BUILD, 'usage: RANPROOF_BUILD=DIR node tests/releases/write.js NAME');
await withCleanup(async (t) => {
  const dir = tempDir(t);
  const committed = await dispatchFiles(t);
  writeFiles(`${dir}/dispatch`, committed);
  writeFiles(`${dir}/dispatch-live`, await dispatchFiles(t, { RANPROOF_ACTIONS_LIVE: 'true', RANPROOF_PUBLIC_URL: PUBLIC_URL }));
  const database = createDatabase((await startPostgres(t)).url);
  await Promise.all([writeStore(t, `${dir}/sqlite`, committed), writeStore(t, `${dir}/postgres`, committed, database)]);
  execFileSync('tar', ['--numeric-owner', '--sort=name', '-cJf', path.join(root, `tests/releases/${name}.tar.xz`), '-C', dir, '.']);
});
