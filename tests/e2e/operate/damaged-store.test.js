// What becomes of a run when the store cannot be read, or refuses its result.
import assert from 'node:assert/strict';
import test from 'node:test';

import { assertHas, branchesGone, needsProgram, startApp, startService, until } from '../../lib/harness.js';
import { nextCheck, quick, startPulls } from '../../lib/pull-requests.js';
import { createWorkspace } from '../../lib/workspace.js';

const needsSqlite = needsProgram('sqlite3');
const lost = { ending: 'lost', exit_code: null, reason: { code: 'store_damaged' } };
const damageJob = ({ id }) => `UPDATE run_texts SET body = 'nonsense' WHERE run_id = '${id}' AND name = 'job'`;

/** Stops the service, damages its store, and starts it as if the minutes of retries had passed. */
async function restartWith(service, damage) {
  await service.stop('SIGKILL');
  await service.sql(`${damage}; UPDATE work SET failures = 10 WHERE kind = 'run'`);
  await service.restart();
}

test('a run that cannot be read is lost, and passes on its slot and its workspace', needsSqlite, async (t) => {
  const service = await startService(t, { limits: { local_jobs: 1 } });
  const ws = await createWorkspace(service);
  const damages = [damageJob, ({ id }) => `UPDATE events SET body = 'nonsense' WHERE run_id = '${id}'`];
  for (const damage of damages) {
    const run = await ws.submit({ command: 'echo begun; sleep 600' });
    await service.watch(run, ({ stdout }) => stdout);
    const next = await ws.submit({ command: 'echo next' });
    await restartWith(service, damage(run));
    assertHas(await service.finish(next), { exit_code: 0, stdout: 'next\n' });
    assertHas(await service.finish(run), lost);
    assertHas((await service.allEvents(run)).at(-1), { name: 'done', data: lost });
  }
});

test('the check of such a run is completed, and its branch deleted', needsSqlite, async (t) => {
  const { gh, repo, service } = await startPulls(t, quick);
  gh.inject('run', { fate: 'queued' });
  const pull = repo.openPull({ user: 'writer', files: { a: '1' } });
  await repo.waitForRun({ status: 'queued' });
  const run = await service.watch((await service.call('GET', '/v1/runs')).json.runs[0], (each) => each.html_url);
  await restartWith(service, damageJob(run));
  const output = { title: 'The outcome is unknown', summary: /store_damaged.*cannot be read/ };
  assertHas(await nextCheck(repo, pull, 1), { conclusion: 'action_required', output });
  assertHas(await service.finish(run), lost);
  await branchesGone(repo);
});

test('a run that an older release left without work is ended at the next start', needsSqlite, async (t) => {
  const service = await startService(t, { limits: { local_jobs: 1 } });
  const run = await service.submit({ command: 'echo begun; sleep 600' });
  await service.watch(run, ({ stdout }) => stdout);
  await restartWith(service, `DELETE FROM work WHERE subject = '${run.id}'`);
  assertHas(await service.finish(run), { ending: 'lost', reason: { code: 'service_restarted' } });
  assertHas(await service.run({ command: 'echo next' }), { stdout: 'next\n' });
});

test("a run's changes reach its workspace once, even if its result is refused at first", needsSqlite, async (t) => {
  // A patch that adds to a series of equal lines applies any number of times.
  const lines = (count) => 'same\n'.repeat(count);
  const { service } = await startApp(t, { files: { 'a.txt': lines(9) }, config: { database_url: undefined } });
  const refusals = () => service.log().filter((line) => JSON.stringify(line).includes('refused by the test')).length;

  /** Has the store refuse those of a run's texts twice, calls `meanwhile`, and then lets the run end. */
  async function runRefusing(ws, names, meanwhile) {
    const before = refusals();
    await service.sql(`CREATE TRIGGER refuse BEFORE INSERT ON run_texts WHEN new.name IN (${names})
      BEGIN SELECT RAISE(ABORT, 'refused by the test'); END`);
    const run = await ws.submit({ provider: 'actions', command: 'echo same >>a.txt' });
    await until(() => refusals() >= before + 2, 'the result to be refused twice');
    await meanwhile?.();
    await service.sql('DROP TRIGGER refuse');
    assertHas(await service.finish(run), { exit_code: 0, reason: null, changes: { applied: true } });
  }

  const ws = await createWorkspace(service, { repo: 'owner/project' });
  await runRefusing(ws, "'result', 'changes'");
  assert.equal(await ws.get('a.txt'), lines(10));
  await runRefusing(ws, "'result'", async () => {
    assert.equal(await ws.get('a.txt'), lines(11));
    await ws.put('a.txt', 'edited since\n');
  });
  assert.equal(await ws.get('a.txt'), 'edited since\n');
});

test('files that swap their contents are not taken to have been changed already', async (t) => {
  // This patch also applies in reverse, and leaves the same two contents as it found.
  const [nine, ten] = [9, 10].map((count) => 'same\n'.repeat(count));
  const { service } = await startApp(t, { files: { 'a.txt': nine, 'b.txt': ten, 'a.sh': 'true\n' } });
  const ws = await createWorkspace(service, { repo: 'owner/project' });
  const run = await ws.submit({ provider: 'actions', command: 'chmod +x a.sh; echo same >>a.txt; sed -i 1d b.txt' });
  assertHas(await service.finish(run), { exit_code: 0, changes: { applied: true } });
  assert.deepEqual([await ws.get('a.txt'), await ws.get('b.txt')], [ten, nine]);
});
