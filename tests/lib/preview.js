// A preview, as the tests and the benchmark use one.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';

import { defer, until } from './harness.js';
import { createWorkspace } from './workspace.js';

/** Resolves to the response. Only browsers are sure to know that *.localhost is loopback. */
export async function visit(url, route = new URL(url).pathname, { body, headers, ...options } = {}) {
  const { host, port } = new URL(url);
  const request = http.request({ host: '127.0.0.1', port, path: route, agent: false, headers: { host, ...headers }, ...options });
  const [response] = await once(request.end(body), 'response');
  return response;
}

export async function read(url, route, options) {
  const response = await visit(url, route, options);
  const bytes = Buffer.concat(await response.toArray());
  return { status: response.statusCode, headers: response.headers, bytes, text: bytes.toString() };
}

/** Runs `command` as a task with the port 3000, in a new workspace that has `files`. */
export async function startPreview(t, service, command, files) {
  const workspace = await createWorkspace(service, { config: JSON.stringify({ tasks: { dev: { run: command, port: 3000 } } }) });
  for (const [name, content] of Object.entries(files)) await workspace.put(name, content);
  const run = await workspace.submit({ tasks: ['dev'] });
  const stop = () => service.call('POST', `/v1/runs/${run.id}/cancel?wait=60`);
  defer(t, () => service.process && stop());
  const { preview_url: url } = await service.watch(run, (now) => now.preview_url, 'a link');
  return { workspace, run, url, stop };
}

export function untilListening(url) {
  return until(async () => (await read(url)).status !== 503, 'the task to listen');
}

/** A preview of preview-site.mjs. */
export async function startSite(t, service, name, address = '127.0.0.1') {
  const site = fs.readFileSync(new URL('preview-site.mjs', import.meta.url));
  const preview = await startPreview(t, service, `node site.mjs ${name} ${address} 3000`, { 'site.mjs': site });
  await untilListening(preview.url);
  return preview;
}
