// A workspace, as the tests use one.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

import { assertHas } from './harness.js';

/** Makes a workspace. `options` go with each of its requests. */
export async function createWorkspace(service, request = {}, options = {}) {
  const { status, json } = await service.call('POST', '/v1/workspaces', request, options);
  assert.equal(status, 201, JSON.stringify(json));

  async function send(method, route, body) {
    const reply = await service.fetch(`/v1/workspaces/${json.id}${route}`, { method, body, ...options });
    const bytes = Buffer.from(await reply.arrayBuffer());
    const parsed = /json/.test(reply.headers.get('content-type')) ? JSON.parse(bytes) : {};
    return { ...parsed, status: reply.status, bytes, text: bytes.toString() };
  }
  async function text(route) {
    const reply = await send('GET', route);
    assertHas(reply, { status: 200 });
    return reply.text;
  }
  const submit = (run) => service.submit({ workspace: json.id, ...run }, options);
  const run = async (each) => service.finish(await submit(each));

  return {
    ...json,
    send,
    submit,
    run,
    get: (file) => text(`/files/${file}`),
    put: async (file, body) => assertHas(await send('PUT', `/files/${file}`, body), { status: 204 }),
    diff: () => text('/diff'),
    names: async (dir = '') => (await send('GET', `/files/${dir}`)).entries.map((entry) => entry.name),
    async sh(command) {
      const done = await run({ command });
      assertHas(done, { exit_code: 0, reason: null });
      return done.stdout;
    },
  };
}

/** The ids of the workspaces that have files on the service's own runner. */
export function workspacesOnDisk(service) {
  return fs.readdirSync(path.join(service.dataDir, 'runner/workspaces'));
}

/** The paths that a git patch touches. */
export function touched(patch) {
  return [...patch.matchAll(/^diff --git a\/(\S+)/gm)].map((match) => match[1]);
}
