// What the tests of the `wasm` provider share.
import assert from 'node:assert/strict';

import { cli, tempDir, unless, withCleanup } from './harness.js';

const probe = await withCleanup((scope) => cli(scope, ['run', '--json', '--js', '1'], { cwd: tempDir(scope) }));

const hasEngine = JSON.parse(probe.stdout).reason?.code !== 'no_wasm';
export const needsEngine = { skip: unless(hasEngine, 'built without quickjs.wasm') };

/** Runs a snippet that must pass, and parses what it returns. It may use `code(promise)`. */
export async function valueOf(service, js, request) {
  const helper = 'const code = (promise) => promise.then(() => "no error", (error) => error.code);';
  const run = await service.run({ js: `${helper} ${js}`, ...request });
  assert.equal(run.exit_code, 0, run.stderr + JSON.stringify(run.reason));
  return JSON.parse(run.stdout);
}
