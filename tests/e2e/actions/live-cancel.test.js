// A warm runner that is slow to cancel. The service waits 10 s for one.
import assert from 'node:assert/strict';
import test from 'node:test';

import { assertHas, needsProgram, until } from '../../lib/harness.js';
import { isAbout, startLive } from '../../lib/live.js';

test('a runner gets no more jobs once GitHub has been asked to cancel it', needsProgram('curl'), async (t) => {
  const { gh, service, front, jobs, submit, run } = await startLive(t);
  const running = await submit('echo up; sleep 600');
  await service.watch(running, (now) => now.stdout);
  // GitHub takes a while to act on it.
  const asked = gh.inject('actions/cancel-workflow-run', { status: 409 });
  front.meddle = (call) => isAbout('events')(call) && until(() => asked.hits, 'the cancellation').then(() => null);
  await service.call('POST', `/v1/runs/${running.id}/cancel`);
  assertHas(await service.finish(running), { ending: 'cancelled', live_output: true });
  assertHas(await run('echo next'), { stdout: 'next\n' });
  assert.equal(jobs().length, 2);
});
