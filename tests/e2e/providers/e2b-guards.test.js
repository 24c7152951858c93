// What the e2b provider refuses to send, and that it leaves no sandbox behind.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';

import { startE2b } from '../../simulators/e2b/index.js';
import { assertHas, cli, defer, isRoot, startService, tempDir, unless, until, writeConfig } from '../../lib/harness.js';

const DELETE = /^DELETE/;

async function startStandIn(t) {
  const e2b = await startE2b();
  defer(t, () => e2b.close());
  const keyFile = path.join(tempDir(t, { 'keys/e2b': e2b.key }), 'keys/e2b');
  const config = { e2b: { api_key_file: keyFile, poll_interval: '50ms', api_url: e2b.url, sandbox_url: e2b.url } };
  const run = (provider, dir) =>
    cli(t, ['run', '--provider', provider, '--config', writeConfig(t, config), '--dir', dir, '--', 'cat', 'keys/e2b']);
  return { e2b, config, keyFile, run };
}

test('a directory that holds a configured key is copied to no provider', async (t) => {
  const { e2b, keyFile, run } = await startStandIn(t);
  const link = path.join(tempDir(t), 'project');
  fs.symlinkSync(path.join(keyFile, '../..'), link);
  for (const provider of ['e2b', 'namespace']) {
    assertHas(await run(provider, link), { status: 125, stdout: '', stderr: /holds the key/ });
  }
  assert.deepEqual(e2b.sandboxes, []);
});

test("nor is one that holds the service's identity, or a way into its database", async (t) => {
  const dir = tempDir(t, { 'a key': 'secret' });
  const key = path.join(dir, 'a key');
  const inside = writeConfig(t, { database_url: 'postgresql://me:hunter2@/db' });
  for (const [file, project] of [
    [writeConfig(t, { runners: { identity_file: key } }), dir],
    [writeConfig(t, { database_url: `postgresql:///db?user=me&passfile=${encodeURI(key)}` }), dir],
    [writeConfig(t, { database_url: `postgresql:///db?sslkey=${encodeURI(key)}&user=me` }), dir],
    [inside, path.dirname(inside)],
  ]) {
    assertHas(await cli(t, ['run', '--config', file, '--dir', project, '--', 'true']), { status: 125, stderr: /holds the key/ });
  }
});

test('nor one that holds a file where libpq would look unasked', async (t) => {
  const file = writeConfig(t, { database_url: 'postgresql:///db' });
  const HOME = tempDir(t, { '.postgresql/postgresql.key': 'secret', 'project/a key': 'secret' });
  const key = path.join(HOME, 'project/a key');
  const run = (config, dir, env) => cli(t, ['run', '--config', config, '--dir', path.join(HOME, dir), '--', 'true'], { env: { HOME, ...env } });
  for (const [dir, env] of [['project', { PGPASSFILE: key }], ['project', { PGSSLKEY: key }], ['project', { PGSERVICEFILE: key }], ['.postgresql', {}]]) {
    assertHas(await run(file, dir, env), { status: 125, stderr: /holds the key/ });
    assert.doesNotMatch((await run(writeConfig(t, {}), dir, env)).stderr, /holds the key/);
  }
});

test('a workspace that has no repository is refused by name', async (t) => {
  const { e2b, config } = await startStandIn(t);
  const service = await startService(t, config);
  const { id } = (await service.call('POST', '/v1/workspaces', {})).json;
  const { json } = await service.call('POST', '/v1/runs', { provider: 'e2b', workspace: id, command: 'true' });
  assertHas(json, { code: 'invalid_request', detail: /'e2b' needs a workspace that was made from a repository/ });
  assert.deepEqual(e2b.sandboxes, []);
});

describe('a sandbox is deleted', { concurrency: 2, skip: unless(isRoot, 'the stand-in needs root, as a sandbox has') }, () => {
  test('before the CLI exits, after one failure that may pass and one that need not', async (t) => {
    const { e2b, run } = await startStandIn(t);
    const faults = [503, 401].map((status) => e2b.inject(DELETE, { status }));
    assertHas(await run('e2b', tempDir(t, { 'keys/e2b': 'harmless' })), { status: 0, stdout: 'harmless' });
    assert.deepEqual([faults.map(({ times }) => times), e2b.sandboxes.map(({ gone }) => gone)], [[0, 0], [true]]);
  });

  test('by the next service, if the one that failed to was killed', async (t) => {
    const { e2b, config } = await startStandIn(t);
    const service = await startService(t, config);
    const fault = e2b.inject(DELETE, { status: 503, times: 1000 });
    assertHas(await service.run({ provider: 'e2b', command: 'true' }), { exit_code: 0 });
    await until(() => fault.times < 1000, 'a deletion to fail');
    await service.restart('SIGKILL');
    fault.times = 0;
    await until(() => e2b.sandboxes[0].gone, 'the sandbox to be deleted');
  });
});
