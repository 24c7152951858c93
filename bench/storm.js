// One installation opens 500 pull requests at once, while another opens a few. On the simulator.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

import { branchesGone, startApp, withCleanup } from '../tests/lib/harness.js';
import { cpuOf, median, memoryOf, report, sql } from './measure.js';

const PULLS = Number(process.env.PULLS ?? 500);
const SECONDS = Number(process.env.STORM_SECONDS ?? 66); // so that the allowance for a minute is renewed once
const ROUND_TRIP_MS = 50;
const PROBES = 3;
const files = { 'a.txt': 'one\n', '.github/ranproof.yml': JSON.stringify({ tasks: { test: 'cat a.txt' }, pull_request: ['test'] }) };

const isWrite = ({ method }) => method !== 'GET';

/** The most that `calls` weigh in any one minute. */
function busiestMinute(calls, weigh = () => 1) {
  const minuteFrom = (start) => calls.filter(({ time }) => time >= start && time < start + 60_000);
  return Math.max(0, ...calls.map(({ time }) => minuteFrom(time).reduce((sum, call) => sum + weigh(call), 0)));
}

/** From the webhook to the completed check, less the job, whose time is the simulator's. */
async function timeCheck(gh, repo) {
  const pull = repo.openPull({ user: 'writer', files: { 'b.txt': `${Date.now()}` } });
  const delivery = gh.webhooks.deliveries.findLast(({ event }) => event === 'pull_request');
  const check = await repo.waitForCheck({ head_sha: pull.headSha });
  assert.equal(check.conclusion, 'success');
  await branchesGone(repo);
  const [job] = repo.workflowRuns().sort((a, b) => b.id - a.id)[0].jobs;
  return check.completedAt - delivery.sentAt - (job.finishedAt - job.queuedAt);
}

async function timeChecks(gh, repo) {
  const times = [];
  while (times.length < PROBES) times.push(await timeCheck(gh, repo));
  return times;
}

/** Opens them all before the service hears of any, since the simulator is the slower of the two. */
function openQuietly(gh, repo) {
  // No job will fetch these, so they need none of the four processes of git that each would start.
  const setRef = (ref, sha) => sha ? repo.git.refs.set(ref, sha) : repo.git.refs.delete(ref);
  Object.assign(repo.git, { setRef, diff: () => [], countCommits: () => 1 });
  gh.webhooks.enabled = false;
  for (let i = 0; i < PULLS; i++) repo.openPull({ user: 'writer', files: { 'b.txt': `${i}` } });
  gh.webhooks.enabled = true;
  return gh.webhooks.deliveries.splice(0).filter(({ event }) => event === 'pull_request');
}

await withCleanup(async (scope) => {
  const { gh, repo, service } = await startApp(scope, { files, github: { precompile: true }, config: { actions: { poll_interval: '1s' } } });
  const other = gh.createRepo('other/project', { files, private: true });
  other.addUser('writer', 'write');
  gh.inject('rest', { delayMs: ROUND_TRIP_MS, times: Infinity });
  // Their jobs would run on this machine, where GitHub's run on its own.
  gh.inject('run', { fate: 'queued', times: Infinity, when: (run) => run.repo === repo });
  const opened = openQuietly(gh, repo);
  const calm = median(await timeChecks(gh, other));

  const began = Date.now();
  const deliveries = await Promise.all(opened.map(({ event, payload }) => gh.webhooks.send(event, payload).done));
  const stormy = Math.max(...await timeChecks(gh, other));
  await sleep(began + SECONDS * 1000 - Date.now());

  const calls = gh.calls.filter(({ path }) => path.startsWith(`/repos/${repo.fullName}`));
  const endpoints = [...new Set(calls.map(({ operationId }) => operationId))];
  const points = Math.max(...endpoints.map((id) =>
    busiestMinute(calls.filter(({ operationId }) => operationId === id), (call) => isWrite(call) ? 5 : 1)));
  const [writes, charged] = [busiestMinute(calls.filter(isWrite)), calls.filter(({ status }) => status !== 304)];
  const accepted = deliveries.filter(({ status }) => status === 202).length;
  const [checks, waiting] = sql(service, `SELECT (SELECT COUNT(*) FROM checks WHERE repo_id = ${repo.id}),
    (SELECT COUNT(*) FROM work WHERE kind = 'delivery' AND account = 'owner')`).split('|').map(Number);
  const refused = calls.filter(({ status }) => status === 403 || status === 429).length;
  report([
    ['Deliveries accepted', accepted, `${PULLS}`, accepted === PULLS],
    ['Those that have become checks, and those still in line', `${checks} + ${waiting}`, `${PULLS}`, checks + waiting === PULLS],
    ['Jobs pushed to Actions', repo.workflowRuns().length],
    ['Writes in the busiest minute', writes, '80', writes <= 80],
    ['Points in the busiest minute of the busiest endpoint', points, '900', points <= 900],
    [`Requests charged to the hour's allowance, in ${SECONDS} s`, charged.length, '5000', charged.length <= 5000],
    ['Requests refused for a limit', refused, '0', refused === 0],
    ["Another installation's check, less its job: before", `${calm} ms`],
    [`  during the storm, the slowest of ${PROBES}`, `${stormy} ms`, '+1000 ms', stormy <= calm + 1000],
    ['Processor time, and peak resident memory', `${(cpuOf(service.pid) / 1000).toFixed(1)} s, ${memoryOf(service.pid, 'VmHWM').toFixed(0)} MB`],
  ]);
});
