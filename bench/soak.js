// Every kind of request, over and over, while the service's memory and descriptors are watched.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

import { branchesGone, descendants, startApp, withCleanup } from '../tests/lib/harness.js';
import { median, memoryOf, report } from './measure.js';

const MINUTES = Number(process.env.MINUTES ?? 20);
const PAUSE_MS = Number(process.env.PAUSE_MS ?? 20); // between scenarios
const PULL_EVERY_MS = 60_000; // which keeps within limits.writes_per_hour
const MAX_GROWTH_MB = 1;

const config = { tasks: { test: 'cat a.txt' }, pull_request: ['test'] };
const patch = '--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-one\n+two\n';

async function expect(service, status, method, route, body, options) {
  const reply = await service.fetch(route, { method, body, ...options });
  const bytes = Buffer.from(await reply.arrayBuffer());
  assert.equal(reply.status, status, `${method} ${route}: ${bytes}`);
  return bytes;
}

const scenarios = {
  async command({ service }) {
    const run = await service.run({ command: 'seq 50000' });
    assert.equal((await service.bytes(run, 'stdout')).length, run.stdout_bytes);
  },
  async snippet({ service }) {
    assert.equal((await service.run({ js: 'console.log(6 * 7)' })).stdout, '42\n');
  },
  async stream({ service }) {
    const events = await service.allEvents(await service.submit({ command: 'echo a; echo b >&2' }));
    assert.equal(events.at(-1).name, 'done');
  },
  async abandonedAndCancelled({ service }) {
    const { id } = await service.submit({ command: 'sleep 60' });
    for await (const event of service.events({ id })) if (event.name === 'step-started') break;
    await assert.rejects(service.fetch(`/v1/runs/${id}?wait=60`, { signal: AbortSignal.timeout(20) }));
    assert.equal((await service.call('POST', `/v1/runs/${id}/cancel?wait=60`)).json.ending, 'cancelled');
  },
  async workspaceAndVerification({ service }) {
    const { json: { id } } = await service.call('POST', '/v1/workspaces', {});
    const route = `/v1/workspaces/${id}`;
    await expect(service, 204, 'PUT', `${route}/files/a.txt`, 'one\n');
    await expect(service, 204, 'PUT', `${route}/archive`, await expect(service, 200, 'GET', `${route}/archive`));
    for (const part of ['', '/files', '/files/a.txt', '/diff']) await expect(service, 200, 'GET', route + part);
    const { verdicts } = await service.run({ workspace: id, command: 'grep two a.txt', fixes: [{ id: 'a', patch }] });
    assert.equal(verdicts[0].verdict, 'fixes');
    await expect(service, 204, 'DELETE', route);
  },
  async approval({ service, asker }) {
    const run = await service.submit({ command: ['true'] }, { token: asker });
    const { approval } = await service.watch(run, (now) => now.approval?.digest);
    await expect(service, 200, 'GET', '/v1/approvals');
    await expect(service, 200, 'POST', `/v1/runs/${run.id}/approve`, JSON.stringify({ digest: approval.digest }));
    assert.equal((await service.finish(run)).exit_code, 0);
  },
  async mcp({ service }) {
    const request = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' });
    await expect(service, 200, 'POST', '/mcp', request, { headers: { 'content-type': 'application/json' } });
  },
  async reading({ service }) {
    const routes = ['/', '/healthz', '/metrics', '/openapi.json', '/v1/runs', '/v1/runs?outcome=failed', '/v1/usage',
      '/v1/workspaces', '/v1/session'];
    for (const route of routes) await expect(service, 200, 'GET', route);
  },
  async deliveries({ service, gh, repo }) {
    const delivery = gh.webhooks.send('check_suite', {
      action: 'completed', installation: { id: repo.installation.id }, padding: 'x'.repeat(200_000),
    });
    assert.equal((await delivery.done).status, 200);
    gh.webhooks.deliveries.pop();
    assert.equal((await service.deliver('ping', '{}', { 'x-hub-signature-256': 'sha256=0' })).status, 401);
  },
  async refusals({ service }) {
    await expect(service, 400, 'POST', '/v1/runs', '{"command": ');
    await expect(service, 401, 'GET', '/v1/runs', undefined, { token: 'wrong' });
    await expect(service, 404, 'GET', '/v1/runs/run_0');
  },
};

async function checkPull({ service, repo }) {
  const pull = repo.openPull({ user: 'writer', files: { 'b.txt': `${Date.now()}` } });
  assert.equal((await repo.waitForCheck({ head_sha: pull.headSha })).conclusion, 'success');
  await expect(service, 200, 'GET', `/v1/repos/${repo.fullName}/tasks`);
  await branchesGone(repo);
  pull.close();
}

/** The processes that last: the service, the runner and its monitor. Sandboxes come and go. */
function sample(pids) {
  const sum = (measure) => pids.reduce((total, pid) => total + measure(pid), 0);
  const count = (folder) => sum((pid) => fs.readdirSync(`/proc/${pid}/${folder}`).length);
  return { memory: sum((pid) => memoryOf(pid)), descriptors: count('fd'), threads: count('task'), processes: descendants(pids[0]).length };
}

await withCleanup(async (scope) => {
  const app = await startApp(scope, {
    files: { 'a.txt': 'one\n', '.github/ranproof.yml': JSON.stringify(config) },
    config: { actions: { poll_interval: '1s' }, limits: { retention: '2m' } },
  });
  app.asker = await app.service.createToken('exec:ask');
  const pids = [app.service.pid, ...descendants(app.service.pid).slice(0, 2)];
  const began = Date.now();
  const quarters = [[], [], [], []];
  let [rounds, pulls] = [0, 0];
  for (let quarter = 0; quarter < 4; quarter = Math.floor(4 * (Date.now() - began) / (MINUTES * 60_000))) {
    for (; pulls * PULL_EVERY_MS <= Date.now() - began; pulls++) await checkPull(app);
    for (const scenario of Object.values(scenarios)) await scenario(app).then(() => sleep(PAUSE_MS));
    quarters[quarter].push(sample(pids));
    rounds++;
  }

  // Caches fill in the first quarter, so the last is compared with the second.
  const row = (what, key, allowed, digits = 0) => {
    const medians = quarters.map((samples) => median(samples.map((each) => each[key])));
    return [what, medians.map((value) => value.toFixed(digits)).join(', '), `+${allowed}`, medians[3] - medians[1] <= allowed];
  };
  report([
    [`Rounds of ${Object.keys(scenarios).length} scenarios in ${MINUTES} minutes; pull requests`, `${rounds}; ${pulls}`],
    row('Resident MB of the service and its runner, by quarter', 'memory', MAX_GROWTH_MB, 1),
    row('Their descriptors', 'descriptors', 3),
    row('Their threads', 'threads', 1),
    row('Processes below the service', 'processes', 3),
  ]);
});
