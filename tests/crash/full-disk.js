// The service on a small disk that fills up, and then has room again. It mounts a tmpfs, so run it
// as root under `unshare --mount`.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

import { assertHas, defer, tempDir, until, withCleanup } from '../lib/harness.js';
import { nextCheck, quick, startPulls } from '../lib/pull-requests.js';
import { createWorkspace, workspacesOnDisk } from '../lib/workspace.js';

function mountDisk(t) {
  const dir = tempDir(t);
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=8m', 'disk', dir]);
  defer(t, () => execFileSync('umount', ['--lazy', dir]));
  return dir;
}

await withCleanup(async (t) => {
  const disk = mountDisk(t);
  const filler = path.join(disk, 'filler');
  const dataDir = path.join(disk, 'data');
  const env = { RANPROOF_GITHUB_SWEEP_INTERVAL: '1s' };
  const { gh, repo, service } = await startPulls(t, quick, { config: { data_dir: dataDir, env } });
  const workspace = await createWorkspace(service);
  const finished = await service.run({ command: 'echo before' });
  const running = await service.submit({ command: 'echo up; while echo more; do sleep 0.1; done' });
  await service.watch(running, (now) => now.stdout);

  assert.throws(() => fs.writeFileSync(filler, Buffer.alloc(8 << 20)), { code: 'ENOSPC' });
  await until(() => service.log().some((line) => /disk is full/.test(line.message)), 'the store to run out of room');
  for (const [method, route, body] of [
    ['POST', '/v1/runs', { command: 'echo refused' }],
    ['POST', '/v1/runs?wait=30', { command: 'echo refused' }],
    ['POST', '/v1/workspaces', {}],
    ['PUT', `/v1/workspaces/${workspace.id}/files/a`, 'x'.repeat(1 << 20)],
  ]) {
    const reply = await service.call(method, route, body);
    assertHas(reply, { status: 503 }, `${method} ${route}: `);
    assert.ok(reply.headers.get('retry-after'));
  }
  const pull = repo.openPull({ user: 'writer', files: { 'a.txt': 'two\n' } });
  await gh.webhooks.settled();
  assertHas(gh.webhooks.deliveries.find(({ event }) => event === 'pull_request'), { status: 503 });
  assert.deepEqual(await service.finish(finished), finished);

  fs.rmSync(filler);
  assertHas(await service.finish(running), { ending: 'lost', stdout: /^up\n/, reason: { code: 'store_failed' } });
  assertHas(await nextCheck(repo, pull, 1), { conclusion: 'success' });
  assertHas(await service.run({ command: 'echo after' }), { stdout: 'after\n' });
  await workspace.put('a', 'one\n');
  assert.equal(await workspace.sh('cat a'), 'one\n');
  assert.deepEqual(workspacesOnDisk({ dataDir }), [workspace.id]);
  assert.doesNotMatch(JSON.stringify((await service.call('GET', '/v1/runs')).json), /refused/);
});
