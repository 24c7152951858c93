// Listing and claiming in two stores, of which one has ten times the runs. Times are the processor's.
import assert from 'node:assert/strict';

import { startService, until, withCleanup } from '../tests/lib/harness.js';
import { connect, cpuOf, median, report, sql } from './measure.js';

const SIZES = [20_000, 200_000];
const ROUNDS = 5;
const PAGES = 40; // in a round
const CLAIMS = 1000;
const FILTERS = ['', 'state=running', 'ending=lost', 'outcome=failed', 'provider=docker', 'repo=acme/r7', 'repo=acme/r7&outcome=failed'];

const count = (to) => `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${to})`;
const runId = (number) => `printf('run_%028x', ${number})`;

/** Finished runs, such that each filter fills a page in either store, or finds nothing in either. */
const addRuns = (size) => `${count(size)}
  INSERT INTO runs (id, owner, state, provider, repo_name, ending, outcome, minutes, created_ms, finished_ms)
  SELECT ${runId('i')}, 'app', 'done', 'actions', 'acme/r' || (i % 49), IIF(i % 500, 'exited', 'lost'),
    IIF(i % 10, 'passed', 'failed'), 1, ${Date.now()} - (${size} - i) * 1000, ${Date.now()} FROM n`;

/** A row of work for every fourth run, in 50 accounts. A worker claims it, finds its run done, and deletes it. */
const addBacklog = (size) => `${count(size / 4)}
  INSERT INTO work (subject, kind, account, due_ms) SELECT ${runId('i * 4')}, 'run', 'a' || (i % 50), i FROM n`;

/** Microseconds of processor time for a page. */
async function timeList({ pid }, client, filter) {
  const cpu = cpuOf(pid);
  for (let i = 0; i < PAGES; i++) assert.equal((await client.get(`/v1/runs?${filter}`)).status, 200);
  return 1000 * (cpuOf(pid) - cpu) / PAGES;
}

async function compareLists(services) {
  const clients = await Promise.all(services.map(connect));
  const pairs = [];
  for (const filter of FILTERS) {
    const times = [[], []];
    for (let i = 0; i < 2 * ROUNDS; i++) times[i % 2].push(await timeList(services[i % 2], clients[i % 2], filter));
    pairs.push(times.map(median));
  }
  for (const client of clients) client.close();
  return pairs;
}

/** Microseconds of processor time for each of the first claims from a whole backlog. */
async function timeClaims(service, size) {
  await service.stop();
  sql(service, `DELETE FROM work; ${addBacklog(size)}`);
  await service.start();
  const look = () => ({ cpu: cpuOf(service.pid), left: Number(sql(service, 'SELECT COUNT(*) FROM work')) });
  const first = look();
  const last = await until(() => [look()].find(({ left }) => first.left - left >= CLAIMS), 'the workers');
  return 1000 * (last.cpu - first.cpu) / (first.left - last.left);
}

function row(what, [small, large]) {
  return [what, `${small.toFixed(0)}, ${large.toFixed(0)}`, '1.5×', large <= 1.5 * small];
}

await withCleanup(async (scope) => {
  const services = [await startService(scope), await startService(scope)];
  services.forEach((service, i) => sql(service, addRuns(SIZES[i])));
  const lists = await compareLists(services);
  const claims = [[], []];
  for (let i = 0; i < 2 * ROUNDS; i++) {
    claims[i % 2].push(await timeClaims(services[i % 2], SIZES[i % 2]));
    sql(services[i % 2], 'DELETE FROM work');
  }
  report([
    ['Runs in the store', SIZES.join(', ')],
    ...FILTERS.map((filter, i) => row(`GET /v1/runs?${filter}, in µs`, lists[i])),
    ['Rows of work that are due', SIZES.map((size) => size / 4).join(', ')],
    row('Claiming and finishing one, in µs', claims.map(median)),
  ]);
});
