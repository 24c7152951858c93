// The full walk. See scripts/walk.
import os from 'node:os';
import { parseArgs } from 'node:util';

import { withCleanup } from '../lib/harness.js';
import { needsDocker } from '../lib/dockerd.js';
import { scenarios } from './scenarios.js';
import { listSteps } from './walk.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { match: { type: 'string' }, jobs: { type: 'string' }, list: { type: 'boolean' } },
});
const wanted = new RegExp(values.match ?? '');
const jobs = Number(values.jobs ?? 2 * os.cpus().length); // a step spends half its time waiting

function refuse(message) {
  console.error(`walk: ${message}`);
  process.exit(2);
}

async function takeAll(steps, tally) {
  for (let step; (step = steps.shift());) {
    let detail = '';
    const outcome = await step.take().catch((error) => {
      detail = `\n${error.message}`.replaceAll('\n', '\n    ');
      process.exitCode = 1;
      return 'FAILED';
    });
    tally[outcome] = (tally[outcome] ?? 0) + 1;
    console.log(`${step.name}: ${outcome}${detail}`);
  }
}

async function walk(t, name) {
  const { points, steps } = await listSteps(t, name);
  const chosen = steps.filter((step) => wanted.test(step.name));
  const tally = { points: points.length, steps: chosen.length };
  if (values.list) chosen.forEach((step) => console.log(step.name));
  else await Promise.all(Array.from({ length: scenarios[name].alone ? 1 : jobs }, () => takeAll(chosen, tally)));
  return tally;
}

const names = positionals.length ? positionals : Object.keys(scenarios);
if (!names.every((name) => name in scenarios)) refuse(`the scenarios are ${Object.keys(scenarios).join(', ')}`);
if (!(jobs >= 1)) refuse('--jobs takes a number');

const tallies = {};
for (const name of names) {
  if (name === 'docker' && needsDocker.skip) console.log(`docker: skipped, as it ${needsDocker.skip}`);
  else tallies[name] = await withCleanup((t) => walk(t, name));
}
console.table(tallies);
if (!Object.values(tallies).some((tally) => tally.steps)) refuse('no step was chosen');
