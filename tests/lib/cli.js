// Runs the ranproof command of the build under test.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import { assertHas } from './assert.js';
import { defer } from './cleanup.js';
import { readTree, tempDir } from './files.js';
import { SYSTEM_PATH, build } from './machine.js';
import { start } from './processes.js';

const homes = new WeakMap();
function homeOf(t) {
  if (!homes.has(t)) homes.set(t, tempDir(t, { '.config/ranproof/config.yml': '' }));
  return homes.get(t);
}

/** Starts ranproof with an environment and a home of its own, so no real setting can leak in. */
export function startCli(t, args, { env, program = path.join(build, 'ranproof'), ...options } = {}) {
  const clean = { PATH: SYSTEM_PATH, HOME: homeOf(t), ...env };
  const started = start(program, args, { env: clean, ...options });
  defer(t, () => started.child.kill('SIGKILL'));
  return started;
}

export async function cli(t, args, options) {
  const result = await startCli(t, args, options).done;
  assert.doesNotMatch(result.stderr, /Sanitizer|runtime error/);
  return result;
}

/** The files that `ranproof init --dispatch` writes. */
export async function dispatchFiles(t, env) {
  const dir = tempDir(t);
  assertHas(await cli(t, ['init', '--dispatch', '--dir', dir], { env }), { status: 0 });
  return readTree(dir);
}

/** The path of a copy of ranproof, for a user or a user namespace that may be unable to reach the build. */
export function copyOfCli(t) {
  const dir = tempDir(t);
  for (const name of ['ranproof', 'ranproof-service', 'ranproof-supervisor']) {
    fs.copyFileSync(path.join(build, name), path.join(dir, name));
  }
  return path.join(dir, 'ranproof');
}
