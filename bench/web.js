// The web page with a log of 100,000 lines, and its list of runs with 200,000 in the store.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';

import { startService, withCleanup } from '../tests/lib/harness.js';
import { signIn, startBrowser } from '../tests/lib/browser.js';
import { median, report } from './measure.js';

const LOG = String.raw`seq 100000 | awk '{ printf "\033[32mok\033[m test %d of the suite passed \033[2m(3 ms)\033[m\n", $1 }'`;
const FILL = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200000)
  INSERT INTO runs (id, owner, state, provider, repo_name, ending, outcome, minutes, created_ms, finished_ms)
  SELECT printf('run_%028x', i), 'app', 'done', 'actions', 'acme/r' || (i % 200), IIF(i % 5000, 'exited', 'lost'),
    IIF(i % 10, 'passed', 'failed'), 1, ${Date.now()} - (200000 - i) * 12000, ${Date.now()} FROM n`;
const FILTERS = ['', 'state=running', 'ending=lost', 'outcome=failed', 'provider=docker', 'repo=acme/r7', 'repo=acme/r7&outcome=failed'];

const ms = (value) => `${value.toFixed(1)} ms`;

async function timed(action) {
  const began = performance.now();
  await action();
  return performance.now() - began;
}

/** In the browser: how long it takes to redraw and lay out after each scroll by `pixels`. */
async function scrollTimes(pixels) {
  const log = document.querySelector('.log');
  const times = [];
  for (let i = 0; i < 100; i++) {
    await new Promise(requestAnimationFrame);
    const began = performance.now();
    log.scrollTop -= pixels;
    log.dispatchEvent(new Event('scroll'));
    log.querySelector('.row').getBoundingClientRect();
    times.push(performance.now() - began);
  }
  return times;
}

/** In the browser. */
function searchTime(value) {
  const began = performance.now();
  Object.assign(document.querySelector('input[type=search]'), { value }).dispatchEvent(new Event('input'));
  return performance.now() - began;
}

async function measureLog(t, service) {
  const page = await (await startBrowser(t)).newPage();
  const run = await service.run({ command: LOG });
  await signIn(page, service);
  const load = await timed(async () => {
    await page.goto(`${service.url}/#/runs/${run.id}`);
    await page.waitForFunction(() => document.querySelector('.tally')?.value === '100,000 lines');
  });
  const [wheel, drag] = [median(await page.evaluate(scrollTimes, 120)), median(await page.evaluate(scrollTimes, 9000))];
  const search = await page.evaluate(searchTime, 'test 5432');
  await page.close();
  return [
    ['opening a log of 100,000 coloured lines', ms(load), '< 2 s', load < 2000],
    ['script and layout for a turn of the wheel', ms(wheel), '< 16 ms', wheel < 16],
    ['the same for a jump, which redraws every row', ms(drag), '< 16 ms', drag < 16],
    ['searching it', ms(search), '< 100 ms', search < 100],
  ];
}

async function measureLists(service) {
  execFileSync('sqlite3', ['-cmd', '.timeout 5000', path.join(service.dataDir, 'ranproof.db'), FILL]);
  const headers = { authorization: `Bearer ${service.token}` };
  const timeOf = async (route) => {
    const times = [];
    for (let i = 0; i < 5; i++) times.push(await timed(async () => assert.ok((await fetch(service.url + route, { headers })).ok)));
    return median(times);
  };
  let slowest = 0;
  for (const filter of FILTERS) slowest = Math.max(slowest, await timeOf(`/v1/runs?${filter}`));
  return [
    [`listing among 200,000 runs, the slowest of ${FILTERS.length} filters`, ms(slowest), '< 50 ms', slowest < 50],
    ['their usage over 30 days', ms(await timeOf('/v1/usage'))],
  ];
}

await withCleanup(async (t) => {
  const service = await startService(t);
  report([...await measureLog(t, service), ...await measureLists(service)]);
});
