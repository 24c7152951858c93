// The optimized programs, and the scripts that a newcomer runs.
import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';

import { assertHas, build, root, start } from '../lib/harness.js';

for (const program of ['ranproof', 'ranproof-service', 'ranproof-supervisor']) {
  test(`${program} is hardened`, async () => {
    const { stdout } = await start('readelf', ['-W', '-l', '-d', '-s', path.join(build, program)]).done;
    for (const mark of [/FLAGS_1.*NOW.*PIE/, /GNU_RELRO/, /GNU_STACK.* RW /, /__stack_chk_fail/, /__v?\w*printf_chk/]) {
      assert.ok(mark.test(stdout), String(mark));
    }
  });
}

test('the rehearsal goes through the whole flow', async () => {
  const result = await start(process.execPath, [path.join(root, 'tests/rehearse.js')]).done;
  assertHas(result, { status: 0, stdout: /ranproof: success[^]*ranproof: failure[^]*FAIL: 2\+3\*4[^]*ranproof: action_required/ });
});
