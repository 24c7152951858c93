// A full disk, and a sample of scripts/walk. Each commit draws another sample, and CRASH_SEED repeats one.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import path from 'node:path';
import test from 'node:test';

import { scenarios } from './scenarios.js';
import { listSteps } from './walk.js';
import { isRoot, needsInSandbox, needsProgram, root, start, unless } from '../lib/harness.js';
import { needsDocker } from '../lib/dockerd.js';

/** A tree that is not a git checkout has no commit. */
async function commitOrDate() {
  const { status, stdout } = await start('git', ['rev-parse', '--short=12', 'HEAD'], { cwd: root }).done;
  return status === 0 ? stdout.trim() : new Date().toISOString().slice(0, 10);
}

const SEED = process.env.CRASH_SEED ?? await commitOrDate();
const DRAWN = 2;

/** Steps that the walk has failed at. */
const ALWAYS = [
  'callback command:command#1 kill-runner-during',
  'callback work#1 refused',
  'callback work#2 refused',
];

const rank = ({ name }) => createHash('sha256').update(`${SEED} ${name}`).digest('hex');

/** Leases and repeated polls vary with timing, so to draw among them would not be repeatable. */
function draw(steps) {
  const steady = steps.filter(({ name }) => name.includes('#1 ') && !name.includes(' work#'));
  return steady.sort((a, b) => rank(a).localeCompare(rank(b))).slice(0, DRAWN);
}

const skip = needsProgram('sqlite3').skip || needsInSandbox('curl').skip;

async function sample(t, name) {
  const { steps } = await listSteps(t, name);
  const fixed = ALWAYS.filter((each) => each.startsWith(`${name} `)).map((each) => steps.find((step) => step.name === each));
  await Promise.all([...fixed, ...draw(steps)].map((step) =>
    t.test(step.name, async () => assert.notEqual(await step.take(), 'not reached'))));
}

test(`a sample of the walk, with CRASH_SEED=${SEED}`, { skip, concurrency: 3 }, async (t) => {
  t.diagnostic(`note: the crash sample is that of CRASH_SEED=${SEED}`);
  await Promise.all(Object.entries(scenarios).map(([name, { alone }]) =>
    t.test(name, { concurrency: alone ? 1 : DRAWN, ...name === 'docker' && needsDocker }, (t) => sample(t, name))));
});

test('a full disk gives 503, and the service recovers by itself', { skip: unless(isRoot, 'needs root') }, async () => {
  const { status, stderr } = await start('unshare', ['--mount', process.execPath, path.join(root, 'tests/crash/full-disk.js')]).done;
  assert.equal(status, 0, stderr);
});
