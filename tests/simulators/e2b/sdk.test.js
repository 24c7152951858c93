// E2B's own client must be content with the stand-in, or tests against it would prove nothing.
import assert from 'node:assert/strict';
import test from 'node:test';

import { unless } from '../../lib/harness.js';
import { startE2b } from './index.js';

const skip = unless(parseInt(process.versions.node) >= 20, "E2B's client needs Node 20");

test("the stand-in, to E2B's own client", { skip }, async (t) => {
  const { AuthenticationError, CommandExitError, RateLimitError, Sandbox } = await import('e2b');
  const e2b = await startE2b();
  t.after(() => e2b.close());
  // With only the first URL, commands would go to the real service.
  const options = { apiUrl: e2b.url, sandboxUrl: e2b.url, apiKey: e2b.key, debug: false };
  const sandbox = await Sandbox.create({ ...options, timeoutMs: 60_000, metadata: { a: 'b' } });
  const [made] = e2b.sandboxes;

  await t.test('creates and renews a sandbox', async () => {
    assert.deepEqual([made.id, made.settings.timeout, made.settings.metadata], [sandbox.sandboxId, 60, { a: 'b' }]);
    await sandbox.setTimeout(90_000);
    assert.equal(made.settings.timeout, 90);
  });

  await t.test('passes on the network policy under the names that we use', async () => {
    await Sandbox.create({ ...options, allowInternetAccess: false, network: { allowPublicTraffic: false } });
    const { allow_internet_access: online, network } = e2b.sandboxes[1].settings;
    assert.deepEqual([online, network.allowPublicTraffic], [false, false]);
  });

  await t.test('writes and reads files, in both encodings', async () => {
    for (const useOctetStream of [false, true]) {
      const bytes = Uint8Array.of(0, 255, 13, 10, useOctetStream);
      await sandbox.files.write('a/b', bytes.buffer, { user: 'root', useOctetStream });
      assert.deepEqual(await sandbox.files.read('a/b', { format: 'bytes' }), bytes);
    }
  });

  await t.test('runs commands', async () => {
    const { stdout, stderr, exitCode } = await sandbox.commands.run('echo $A; echo e >&2', { envs: { A: '1' } });
    assert.deepEqual([stdout, stderr, exitCode], ['1\n', 'e\n', 0]);
    await assert.rejects(sandbox.commands.run('exit 3'), (error) => error instanceof CommandExitError && error.exitCode === 3);
  });

  await t.test('knows each fault for what it is', async () => {
    await assert.rejects(Sandbox.create({ ...options, apiKey: `e2b_${'0'.repeat(40)}` }), AuthenticationError);
    const limit = e2b.inject(/^POST .v2/, { status: 429, times: Infinity });
    await assert.rejects(Sandbox.create(options), RateLimitError);
    limit.times = 0;
    for (const cut of ['cleanly', 'abruptly']) {
      e2b.inject(/Start/, { cut });
      await assert.rejects(sandbox.commands.run('true'), (error) => !(error instanceof CommandExitError));
    }
  });

  await t.test('deletes a sandbox, with what it left running', async () => {
    await sandbox.commands.run('setsid sleep 300 >/dev/null 2>&1 &');
    assert.ok(made.processes().length && await sandbox.isRunning());
    await sandbox.kill();
    assert.deepEqual([made.processes(), await sandbox.isRunning()], [[], false]);
    assert.equal(await Sandbox.kill(sandbox.sandboxId, options), false);
  });

  assert.deepEqual(e2b.violations, []);
});
