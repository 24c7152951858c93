// What must be true at the end of every trial, whatever went wrong in it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';

import { commandLine, isAlive, processesWith, scratchBranches, start, until } from '../lib/harness.js';

const LEFT_IN_STORE = `
  SELECT 'work: ' || kind FROM work WHERE kind NOT IN ('sweep', 'expiry')
    OR leased = 1 OR due_ms < unixepoch() * 1000 + 1000
  UNION ALL SELECT 'run: ' || state FROM runs WHERE state <> 'done'`;

/** Waits for `list` to return nothing, and otherwise says what it returned. */
async function noneLeft(what, list) {
  let left;
  await until(async () => (left = await list()).length === 0 || sleep(100), what).catch((error) => {
    throw left?.length ? new Error(`${what} left: ${inspect(left)}`) : error;
  });
}

async function leftInStore({ dataDir }) {
  const args = ['-readonly', '-cmd', '.timeout 5000', path.join(dataDir, 'ranproof.db'), LEFT_IN_STORE];
  const { stdout, stderr } = await start('sqlite3', args).done;
  return (stdout + stderr).split('\n').filter(Boolean);
}

/** Waits until the service has nothing more to do. The fault may come during this. */
export function untilIdle(trial) {
  return noneLeft('work', () => leftInStore(trial.service));
}

/** A supervisor locks its directory, which stands for its cgroup too. */
async function deadSandboxes({ dataDir }) {
  const parent = path.join(dataDir, 'runner');
  const dirs = fs.readdirSync(parent).filter((name) => name.startsWith('job-')).map((name) => path.join(parent, name));
  const locks = fs.readFileSync('/proc/locks', 'utf8');
  return dirs.filter((dir) => !locks.includes(`:${fs.statSync(dir, { throwIfNoEntry: false })?.ino} `));
}

function checkGitHub(repo) {
  assert.deepEqual(scratchBranches(repo), [], 'a branch is left');
  const pending = repo.checkRuns().filter((check) => check.status !== 'completed');
  assert.deepEqual(pending.map((check) => check.name), [], 'a check is pending');
}

export async function checkNothingLeft(trial, { repo, engine }) {
  await untilIdle(trial);
  if (repo) {
    await noneLeft('workflow runs', () => repo.workflowRuns().filter((run) => run.status !== 'completed').map((run) => run.title));
    checkGitHub(repo);
  }
  await noneLeft('processes', () => [...trial.mustEnd.filter(isAlive), ...processesWith(`${trial.host}/ran/`)].map(commandLine));
  await noneLeft('sandboxes', () => deadSandboxes(trial.service));
  if (engine) await noneLeft('containers', async () => (await engine.containers()).map((each) => each.State));
}

/** `expected` is how often each command runs when all goes well. Only a lost run may fall short. */
export function checkExecutions({ executions }, expected, whole) {
  const extra = Object.keys(executions).filter((name) => !(executions[name] <= expected[name]));
  assert.deepEqual(extra, [], `a command ran again: ${inspect(executions)}`);
  if (whole) assert.deepEqual(executions, expected);
}
