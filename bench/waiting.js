// What runs cost while they wait for a slot, and clients while they wait for those runs.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

import { descendants, startService, until, withCleanup } from '../tests/lib/harness.js';
import { connect, cpuOf, memoryOf, metric, report } from './measure.js';

const RUNS = Number(process.env.RUNS ?? 10_000);
const CLIENTS = 1000;
const IDLE_MS = 30_000; // in which each stream is twice kept alive

async function queueRuns(client) {
  const ids = [];
  while (ids.length < RUNS) {
    const { json } = await client.post('/v1/runs', { command: ['true'] });
    assert.equal(json.state, 'queued', JSON.stringify(json));
    ids.push(json.id);
  }
  return ids;
}

async function follow({ url, token }, id) {
  const { hostname, port } = new URL(url);
  const stream = { socket: net.connect(port, hostname).setEncoding('utf8'), text: '' };
  stream.socket.on('data', (text) => (stream.text += text));
  stream.socket.write(`GET /v1/runs/${id}/events HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${token}\r\n\r\n`);
  while (!stream.text.includes('event: state')) await once(stream.socket, 'data');
  return stream;
}

await withCleanup(async (scope) => {
  const service = await startService(scope, { shutdown_timeout: '1s', limits: { local_jobs: 1 } });
  await service.watch(await service.submit({ command: 'sleep 600' }), ({ state }) => state === 'running');
  const before = memoryOf(service.pid);
  let client = await connect(service);
  const ids = (await queueRuns(client)).filter((_, i) => i % (RUNS / CLIENTS) === 0);
  client.close();
  await until(async () => await metric(service, 'ranproof_work{state="due"}') === 0, 'the workers');
  const withRuns = memoryOf(service.pid);
  const streams = [];
  for (const id of ids) streams.push(await follow(service, id));

  const family = [service.pid, ...descendants(service.pid)];
  const total = (measure) => family.reduce((sum, pid) => sum + measure(pid), 0);
  const cpu = total(cpuOf);
  await sleep(IDLE_MS);
  const busy = 100 * (total(cpuOf) - cpu) / IDLE_MS;
  const [withClients, peak] = [memoryOf(service.pid), total((pid) => memoryOf(pid, 'VmHWM'))];

  client = await connect(service);
  for (const id of ids) await client.post(`/v1/runs/${id}/cancel`, {});
  await until(() => streams.every(({ text }) => text.includes('event: done')), 'every client to hear of its run');
  client.close();
  for (const { socket } of streams) socket.destroy();
  report([
    ['Resident memory of the service', `${before.toFixed(1)} MB`],
    [`  with ${RUNS} runs queued`, `${withRuns.toFixed(1)} MB`],
    [`  and ${streams.length} clients, each following one of them`, `${withClients.toFixed(1)} MB`],
    ['The peaks of all its processes, added up', `${peak.toFixed(1)} MB`, '100 MB', peak <= 100],
    ['Their share of one core meanwhile', `${busy.toFixed(2)}%`, '1%', busy <= 1],
  ]);
});
