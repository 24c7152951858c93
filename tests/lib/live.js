// A service with `actions.live`, behind a reverse proxy that a test can meddle with.
import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';

import { stopServer } from './servers.js';
import { defer, dispatchFiles, startService, startSimulator, until } from './harness.js';

/**
 * `front.meddle(call)` may answer 'refuse', to pass nothing on; 'drop', to lose the reply; or
 * `{ status, text }`, to reply in the service's place.
 */
async function startFront(t) {
  const front = { calls: [], meddle: () => {} };
  const server = http.createServer(async (request, response) => {
    const { url, method, headers } = request;
    const call = { url, headers, body: await buffer(request).catch(() => '') };
    const fate = await front.meddle(call);
    front.calls.push(call);
    if (fate === 'refuse') return response.destroy();
    if (fate?.status) return response.writeHead(fate.status).end(fate.text);
    const onward = http.request(front.target + url, { method, headers, agent: false }, (reply) => {
      call.status = reply.statusCode;
      if (fate === 'drop') return response.destroy();
      reply.on('error', () => response.destroy()).pipe(response.writeHead(reply.statusCode, reply.headers));
    });
    onward.on('error', () => response.destroy()).end(call.body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(t, () => stopServer(server));
  return Object.assign(front, { url: `http://127.0.0.1:${server.address().port}` });
}

export const isAbout = (action) => (call) => call.url.endsWith(`/${action}`);

export async function startLive(t, { files, actions, config, github, dispatch } = {}) {
  const front = await startFront(t);
  const gh = await startSimulator(t, github);
  const committed = dispatch && await dispatchFiles(t, { RANPROOF_ACTIONS_LIVE: 'true', RANPROOF_PUBLIC_URL: front.url });
  const repo = gh.createRepo('owner/project', { files: { 'a.txt': 'one\n', ...files, ...committed }, private: true });
  repo.addUser('writer', 'write');
  const service = await startService(t, { gh, public_url: front.url, actions: { live: true, ...actions }, ...config });
  front.target = service.url;

  const jobs = () => repo.workflowRuns().sort((a, b) => a.id - b.id).flatMap((run) => run.jobs);
  const submit = (command, more) => service.submit({ repo: repo.fullName, command, ...more });
  return {
    gh, repo, service, front, jobs, submit,
    run: async (...args) => service.finish(await submit(...args)),
    left: (job) => until(() => job.status === 'completed', 'the runner to leave'),
  };
}
