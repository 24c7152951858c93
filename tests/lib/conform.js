// Running `ranproof conform`, and writing plug-ins for it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import { assertHas, build, cli, isRoot, tempDir, unless } from './harness.js';

/** The supervisor's command line, but for where its files are. */
export const supervisor = `${path.join(build, 'ranproof-supervisor')}${isRoot ? '' : ' --allow-rlimits'}`;

/** An entry of `plugins`, for a shell script. In it, `supervise` runs the job on this machine. */
export function shellPlugin(t, script) {
  const text = `#!/bin/sh
    state=$2 kind=$3 files=$4
    supervise() {
      ${supervisor} --confine namespaces --lifeline --scratch "$state/scratch" \${kind:+"$kind" "$files"}
    }
    ${script}\n`;
  const command = path.join(tempDir(t, { plugin: text }), 'plugin');
  fs.chmodSync(command, 0o755);
  return { command };
}

/** Makes a subtest of each case. Every run must have the provider and `isolation` that are given. */
export async function assertConforms(t, provider, flags, isolation) {
  const { status, stdout, stderr } = await cli(t, ['conform', '--provider', provider, '--json', ...flags]);
  assert.ok(stdout, stderr);
  const rows = JSON.parse(stdout);
  assert.equal(rows.length, provider === 'wasm' ? 7 : 14);
  for (const { title, result, detail, run } of rows) {
    await t.test(title, { skip: unless(result !== 'skipped' || isRoot, detail) }, () => {
      assert.equal(result, 'pass', detail);
      assertHas(run, { provider, isolation });
    });
  }
  assert.equal(status, 0, stderr);
}
