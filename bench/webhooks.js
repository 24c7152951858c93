// Signed webhooks, each distinct and stored durably, beside a Probot app that stores nothing.
import assert from 'node:assert/strict';
import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import net from 'node:net';
import path from 'node:path';

import { defer, root, start, startApp, tempDir, until, withCleanup } from '../tests/lib/harness.js';
import { connect, cpuOf, median, memoryOf, report, sql } from './measure.js';

const ROUNDS = Number(process.env.ROUNDS ?? 5);
const DELIVERIES = Number(process.env.DELIVERIES ?? 8000); // in a round
const CONNECTIONS = 32;

/** One of GitHub's own payloads, made to be about `repo`, in two halves with its number between them. */
function payloadFor(repo) {
  const examples = createRequire(path.join(root, 'tests/'))('@octokit/webhooks-examples');
  const example = examples.find(({ name }) => name === 'pull_request').examples.find(({ action }) => action === 'opened');
  const text = JSON.stringify({
    ...example,
    pull_request: { ...example.pull_request, number: 'NUMBER' },
    repository: { ...example.repository, id: repo.id, full_name: repo.fullName },
    installation: { id: repo.installation.id },
  });
  return text.split('"NUMBER"').map((half) => Buffer.from(half));
}

let ticks = BigInt(Date.now()) * 10_000n;

/** GitHub's GUIDs are UUIDs of version 1, which begin with the low bits of a clock. */
function nextGuid() {
  const random = randomUUID();
  if (process.env.GUIDS === 'random') return random;
  const time = (ticks += 1000n).toString(16).padStart(15, '0');
  return `${time.slice(7)}-${time.slice(3, 7)}-1${time.slice(0, 3)}${random.slice(18)}`;
}

/** Requests for a round, signed beforehand so that the sender takes little of the machine. */
function prepare([before, after], secret, round) {
  return Array.from({ length: DELIVERIES }, (_, i) => {
    const number = Buffer.from(`${round * DELIVERIES + i + 1}`);
    const signature = createHmac('sha256', secret).update(before).update(number).update(after).digest('hex');
    const head = 'POST /webhooks/github HTTP/1.1\r\nHost: a\r\nContent-Type: application/json\r\n' +
      `X-GitHub-Event: pull_request\r\nX-GitHub-Delivery: ${nextGuid()}\r\nX-Hub-Signature-256: sha256=${signature}\r\n` +
      `Content-Length: ${before.length + number.length + after.length}\r\n\r\n`;
    return [Buffer.from(head), before, number, after];
  });
}

async function deliver({ url, pid, status, settle }, requests) {
  const clients = await Promise.all(Array.from({ length: CONNECTIONS }, () => connect({ url })));
  const [cpu, began, next, times] = [cpuOf(pid), performance.now(), requests.values(), []];
  await Promise.all(clients.map(async (client) => {
    for (const request of next) {
      const reply = await client.send(request);
      assert.equal(reply.status, status, reply.body);
      times.push(reply.ms);
    }
    client.close();
  }));
  const rate = 1000 * requests.length / (performance.now() - began);
  await settle?.();
  const slow = times.sort((a, b) => a - b)[Math.floor(times.length * 0.99)];
  return { rate, slow, cpu: 1000 * (cpuOf(pid) - cpu) / requests.length };
}

async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

async function startProbot(scope, gh) {
  const port = await freePort();
  const env = {
    APP_ID: gh.app.id, PRIVATE_KEY: gh.app.privateKey, WEBHOOK_SECRET: gh.webhooks.secret, WEBHOOK_PATH: '/webhooks/github',
    HOST: '127.0.0.1', PORT: port, GHE_HOST: new URL(gh.url).host, GHE_PROTOCOL: 'http', NODE_ENV: 'production', LOG_LEVEL: 'warn',
  };
  const { child } = start(process.execPath, [path.join(root, 'bench/probot.js')], { env, cwd: tempDir(scope) });
  defer(scope, () => child.kill('SIGKILL'));
  const url = `http://127.0.0.1:${port}`;
  await until(() => fetch(`${url}/ping`).catch(() => false), 'Probot to listen');
  return { url, pid: child.pid, status: 200 };
}

await withCleanup(async (scope) => {
  const { gh, repo, service } = await startApp(scope);
  // No allowance would last a second at this rate. So nearly all deliveries are stored to wait their turn.
  gh.inject('rest', { rateLimit: 'primary', seconds: 3600, times: Infinity, when: ({ path }) => path.includes('/repos/') });
  service.process.child.stderr.removeAllListeners('data').resume();
  const settle = () => until(() => !sql(service, `SELECT 1 FROM work WHERE due_ms <= ${Date.now()} LIMIT 1`), 'the workers');
  const servers = [{ url: service.url, pid: service.pid, status: 202, settle }, await startProbot(scope, gh)];
  const payload = payloadFor(repo);
  const [ours, theirs] = [[], []];
  for (let round = 0; round <= ROUNDS; round++) {
    const requests = prepare(payload, gh.webhooks.secret, round);
    const results = [await deliver(servers[0], requests), await deliver(servers[1], requests)];
    if (round > 0) [ours, theirs].forEach((list, i) => list.push(results[i])); // the first is to warm up
  }
  const [ourPeak, theirPeak] = servers.map(({ pid }) => memoryOf(pid, 'VmHWM'));
  await service.stop('SIGKILL');

  const [sent, stored] = [(ROUNDS + 1) * DELIVERIES, Number(sql(service, "SELECT COUNT(*) FROM work WHERE kind = 'delivery'"))];
  const ratio = median(ours.map(({ rate }, round) => rate / theirs[round].rate));
  const both = (key) => [ours, theirs].map((list) => median(list.map((each) => each[key])).toFixed(0)).join(', ');
  report([
    [`Deliveries of ${(Buffer.concat(payload).length / 1000).toFixed(0)} KB a second: ranproof, Probot`, both('rate')],
    ['  as a ratio, round by round', `${ratio.toFixed(2)}×`, '1.5×', ratio >= 1.5],
    ['99th percentile of the wait, in ms', both('slow')],
    ['Processor time for each, in µs', both('cpu')],
    ['Peak resident memory, in MB', `${ourPeak.toFixed(1)}, ${theirPeak.toFixed(1)}`],
    ['  as a ratio', `${(ourPeak / theirPeak).toFixed(2)}×`, '0.2×', ourPeak <= theirPeak / 5],
    ['Deliveries in the store after SIGKILL', stored, `${sent}`, stored === sent],
  ]);
});
