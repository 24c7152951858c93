// Snippets on a workspace, beside its routes and the commands that share it.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertHas, startService } from '../../lib/harness.js';
import { needsEngine, valueOf } from '../../lib/wasm.js';

async function startWorkspace(t, config) {
  const service = await startService(t, config);
  const { json: { id: workspace } } = await service.call('POST', '/v1/workspaces', {});
  const file = (name, options) => service.fetch(`/v1/workspaces/${workspace}/files/${name}`, options);
  return { service, workspace, file };
}

test('the routes, a snippet and a command see one set of files', needsEngine, async (t) => {
  const { service, workspace, file } = await startWorkspace(t);
  const bytes = Buffer.from(Array.from({ length: 256 }, (_, i) => i));
  assert.ok((await file('in/bytes', { method: 'PUT', body: bytes })).ok);

  const js = `await state.mkdir("/out");
    await state.writeFile("/out/bytes", (await state.readFileBytes("/workspace/in/bytes")).reverse());
    await state.writeFile("/out/run", "#!/bin/sh\\necho more >> out/run; ln -s /workspace/out/made link; echo 7 > out/made; exit\\n");
    await state.chmod("/out/run", 0o700);`;
  assertHas(await service.run({ workspace, js }), { provider: 'wasm', exit_code: 0, stderr: '' });
  assert.deepEqual(Buffer.from(await (await file('out/bytes')).arrayBuffer()), bytes.reverse());
  assertHas(await service.run({ workspace, command: ['out/run'] }), { exit_code: 0, stderr: '' });
  assert.equal(await valueOf(service, 'state.readFile("/link")', { workspace }), 7);
});

test('a running snippet sees a file arrive, and the next run waits its turn', needsEngine, async (t) => {
  const { service, workspace, file } = await startWorkspace(t);
  const js = `console.log("waiting");
    while (!await state.exists("/go")) await new Promise((done) => setTimeout(done, 5));
    await state.writeFile("/last", "first");`;
  const first = await service.watch(await service.submit({ workspace, js }), ({ stdout }) => stdout);
  const second = await service.submit({ workspace, js: 'state.readFile("/last")' });
  assert.ok((await file('go', { method: 'PUT', body: '' })).ok);
  assertHas(await service.finish(first), { exit_code: 0 });
  assertHas(await service.finish(second), { exit_code: 0, stdout: 'first\n' });
});

test('a full workspace refuses the write, and keeps what it had', needsEngine, async (t) => {
  const { service, workspace, file } = await startWorkspace(t, { limits: { workspace_size: '1M' } });
  assert.ok((await file('a.txt', { method: 'PUT', body: 'kept' })).ok);
  assertHas(await service.run({ workspace, command: 'head -c 700000 /dev/urandom > ~/cache' }), { exit_code: 0 });
  assert.deepEqual(await valueOf(service, '[await code(state.writeFile("/a.txt", new Uint8Array(500_000)))]', { workspace }), ['ENOSPC']);
  assert.equal(await (await file('a.txt')).text(), 'kept');
});
