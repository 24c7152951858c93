import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';

import { assertHas, build, root, start, startApp, tempDir } from '../../lib/harness.js';

test('the example passes one file through wasm, namespace and actions', async (t) => {
  const { repo, service } = await startApp(t);
  const token = await service.createToken('exec', repo.fullName);
  const env = { PATH: `${build}:/usr/bin:/bin`, HOME: tempDir(t), RANPROOF_URL: service.url, RANPROOF_TOKEN: token };
  assertHas(await start(path.join(root, 'examples/three-providers/run'), [repo.fullName], { env }).done,
    { status: 0, stdout: 'wasm\nnamespace\nactions\n', stderr: '' });
  assert.equal(repo.workflowRuns().length, 1);
  assert.deepEqual((await service.call('GET', '/v1/workspaces')).json.workspaces, []);
});
