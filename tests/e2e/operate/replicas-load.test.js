// Three replicas under load, of which one is killed, and then PostgreSQL crashes.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import test from 'node:test';

import {
  assertHas, branchesGone, makePause, needsPostgres, startSimulator, until,
} from '../../lib/harness.js';
import { checksOn, configured, quick } from '../../lib/pull-requests.js';
import { startPostgres, startReplicas, startSharedRunner } from '../../lib/replicas.js';

test('nothing that was accepted is lost, and no command runs twice', needsPostgres, async (t) => {
  const postgres = await startPostgres(t);
  const runner = await startSharedRunner(t);
  const gh = await startSimulator(t);
  const repo = gh.createRepo('owner/project', { files: configured(quick), private: true });
  repo.addUser('writer', 'write');
  const replicas = await startReplicas(t, 3, {
    gh,
    database_url: postgres.url,
    sandbox: { runner_socket: runner.socket },
    limits: { writes_per_minute: 1000, local_jobs: 50 },
  });
  const runs = [], pulls = [];

  /** As a client behind a load balancer would: again with the same key, until a replica takes it. */
  async function submit(first, request) {
    const word = randomUUID();
    const body = { ...request, command: `${request.command}; echo ${word}` };
    let turn = first;
    const run = await until(async () => {
      const replica = replicas[turn++ % replicas.length];
      const reply = replica.process && await replica.call('POST', '/v1/runs', body, { headers: { 'idempotency-key': word } });
      assert.ok(!reply || reply.status < 300 || reply.status === 503, JSON.stringify(reply?.json));
      return reply?.status < 300 && reply.json;
    }, 'a replica to take the run');
    runs.push({ ...run, word });
    return run;
  }

  /** Each replica gets local runs, and one gets a run on Actions and a pull request. */
  async function load(to) {
    gh.webhooks.url = `${replicas[to].url}/webhooks/github`;
    pulls.push(repo.openPull({ user: 'writer', files: { a: randomUUID() } }));
    await Promise.all([
      submit(to, { repo: repo.fullName, command: 'true' }),
      ...[0, 1, 2, 0, 1, 2].map((each) => submit(each, { provider: 'namespace', command: 'sleep 0.2' })),
    ]);
    await gh.webhooks.settled();
  }

  const doomed = await submit(0, { provider: 'namespace', command: 'sleep 600' });
  // Any replica may start a run. The one that started this is moved to the front, and is the one to be killed.
  const holder = await until(() => replicas[0].sql(`SELECT node FROM work WHERE pinned = 1 AND subject = '${doomed.id}'`), 'a holder');
  const holds = (replica) => replica.log().some((line) => line.replica === holder);
  const [victim, ...survivors] = replicas.sort((a, b) => holds(b) - holds(a));
  assert.ok(holds(victim));
  for (const to of [1, 2, 0]) await load(to);
  await victim.stop('SIGKILL');
  const beforeKill = runs.length;
  await load(1);
  assertHas(await survivors[0].finish(doomed), { ending: 'lost' });

  // This one writes, and ends, while there is no database. The other replica is waiting for it.
  await load(2);
  const pause = makePause();
  const spanning = await submit(1, { provider: 'namespace', command: pause.command });
  await until(() => runner.starts(spanning), 'the job to start');
  const waited = until(() => survivors[1].allEvents(spanning).catch(() => false), 'its events');
  await postgres.stop();
  const refused = submit(2, { provider: 'namespace', command: 'true' });
  await pause.release();
  await until(() => runner.ended(spanning), 'the job to end');
  await postgres.start();
  await Promise.all([refused, waited]);
  await load(1);

  for (const [index, run] of runs.entries()) {
    const result = await survivors[index % 2].finish(run);
    const isLocal = result.provider === 'namespace';
    const starts = isLocal ? runner.starts(run) : repo.workflowRuns().filter(({ branch }) => branch.includes(run.id)).length;
    if (isLocal && index < beforeKill && result.ending === 'lost') {
      assertHas(result, { reason: { code: 'service_restarted' } });
      assert.ok(starts <= 1);
    } else {
      assertHas({ ...result, starts }, { ending: 'exited', exit_code: 0, stdout: `${run.word}\n`, starts: 1 });
    }
  }
  for (const pull of pulls) {
    assertHas(await repo.waitForCheck({ head_sha: pull.headSha, name: 'ranproof' }), { conclusion: 'success' });
    assert.equal(checksOn(repo, pull).length, 1);
  }
  await branchesGone(repo);
  assert.equal(repo.workflowRuns().length, 2 * pulls.length);
  assert.equal(await survivors[0].sql('SELECT COUNT(*) FROM runs'), String(runs.length + pulls.length));
});
