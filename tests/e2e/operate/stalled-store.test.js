// A store that stops answering holds up neither the health check nor stopping, and no request for long.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import test, { describe } from 'node:test';

import {
  assertHas, defer, needsPostgres, needsProgram, startService, startSimulator, tempDir, until,
} from '../../lib/harness.js';
import { createDatabase, sql } from '../../lib/postgres.js';
import { startPostgres, startTap } from '../../lib/replicas.js';

const SOCKET = '.s.PGSQL.5432';
const COMMAND = { command: 'echo once' };
const REFUSAL = { status: 503, json: { code: 'store_failed', may_have_taken_effect: undefined } };

// Far more than the service has threads for. If each waited out the limit in turn, the test would time out.
const REQUESTS = 200;
const limited = { timeout: 180_000 };

const deliver = (service) => service.deliver('workflow_run', JSON.stringify({
  action: 'completed', workflow_run: { head_branch: `ranproof/run/${service.earlier.id}` },
}));

async function startWithRun(t, config) {
  const service = await startService(t, { gh: await startSimulator(t), ...config });
  service.earlier = await service.run({ command: 'true' });
  return service;
}

/** Every one of `calls` must get a 503 that does not claim an effect, and the loop must answer while they wait. */
async function assertRefused(service, calls) {
  let answered = 0;
  const replies = Promise.all(calls.map((call) => call.finally(() => answered++)));
  for (const route of ['/healthz', '/openapi.json']) assertHas(await service.call('GET', route), { status: 200 });
  assert.ok(answered < calls.length, 'the health check waited for the store');
  for (const reply of await replies) {
    assertHas(reply, REFUSAL);
  }
}

async function assertRecovers(service) {
  await until(async () => (await service.call('GET', '/v1/runs')).status === 200, 'the store to be back');
  // Reading and writing have connections of their own, which need not come back at the same moment.
  const submitted = await until(async () => {
    const reply = await service.call('POST', '/v1/runs', COMMAND);
    return reply.status !== 503 && reply;
  }, 'the store to take a run');
  assertHas(submitted, { status: 201 });
  assertHas(await service.finish(submitted.json), { stdout: 'once\n' });
  assertHas(await deliver(service), { status: 202 });
  assert.equal((await service.call('GET', '/v1/runs')).json.runs.length, 2, 'a refused run was stored');
}

/** Stops the service with a request under way. The store is still stalled when this returns. */
async function assertStops(service, stall) {
  const headers = { authorization: `Bearer ${service.token}`, expect: '100-continue' };
  const request = http.request(`${service.url}/v1/runs`, { method: 'POST', headers, agent: false });
  await once(request, 'continue');
  await stall();
  const [[reply]] = await Promise.all([once(request.end(JSON.stringify(COMMAND)), 'response'), service.stop()]);
  assert.equal(reply.resume().statusCode, 503);
}

/** Holds SQLite's lock for writing from another process. Returns what lets it go. */
async function lockSqlite(t, service) {
  const child = spawn('sqlite3', ['-bail', '-cmd', '.timeout 60000', path.join(service.dataDir, 'ranproof.db')]);
  const exited = once(child, 'exit');
  const unlock = () => child.stdin.end() && exited;
  defer(t, unlock);
  child.stdin.write("BEGIN IMMEDIATE; SELECT 'locked';\n");
  await once(child.stdout, 'data');
  return unlock;
}

/** Sends more unfinished deliveries than the service has memory for, so that it hangs up on the oldest body. */
async function overfillWithBodies(t, service) {
  const unfinished = Buffer.alloc(24 << 20);
  unfinished.write(`POST /webhooks/github HTTP/1.1\r\nHost: ranproof\r\nContent-Length: ${unfinished.length}\r\n\r\n`);
  for (let i = 0; i < 4; i++) {
    const socket = net.connect(new URL(service.url).port, '127.0.0.1').on('error', () => {});
    defer(t, () => socket.destroy());
    await new Promise((resolve) => socket.write(unfinished, resolve));
  }
}

const many = (call) => Array.from({ length: REQUESTS }, call);

describe('a stalled store', { concurrency: true }, () => {
  test('PostgreSQL, paused', { ...needsPostgres, ...limited }, async (t) => {
    const postgres = await startPostgres(t);
    const service = await startWithRun(t, { database_url: createDatabase(postgres.url) });
    const route = `/v1/runs/${service.earlier.id}`;
    defer(t, () => postgres.resume());

    await postgres.pause();
    await assertRefused(service, [
      ...many(() => service.call('GET', route)),
      ...['/metrics', `${route}/events`, `${route}/stdout`].map((each) => service.call('GET', each)),
      service.call('POST', '/v1/runs', COMMAND),
      service.call('POST', '/v1/runs', JSON.stringify(COMMAND).padEnd(100_000)),
      service.call('POST', '/runners/orders', ''),
      deliver(service),
    ]);
    // Those connections have been given up, so this one needs a new one. It is refused at once
    // if another thread has just failed to connect, and otherwise after waiting.
    assertHas(await service.call('GET', route), REFUSAL);
    postgres.resume();
    await assertRecovers(service);

    await assertStops(service, () => postgres.pause());
  });

  test('PostgreSQL, paused, with callers who have no token', { ...needsPostgres, ...limited }, async (t) => {
    const postgres = await startPostgres(t);
    const service = await startWithRun(t, { database_url: createDatabase(postgres.url) });
    defer(t, () => postgres.resume());
    await postgres.pause();

    // Requests for the metrics have a short queue of their own, and cannot fill the API's.
    const scrapes = Promise.all(many(() => service.call('GET', '/metrics', undefined, { token: null })));
    // A request that is queued is answered, although its body is the oldest that has not been checked.
    const writes = assertRefused(service, many(() => service.call('POST', '/v1/runs', COMMAND)));
    const [replies] = await Promise.all([scrapes, writes, overfillWithBodies(t, service)]);
    assert.deepEqual(new Set(replies.map(({ json }) => json.code)), new Set(['busy', 'store_failed']));
  });

  test('SQLite, locked by another process', { ...needsProgram('sqlite3'), ...limited }, async (t) => {
    const service = await startWithRun(t, { database_url: undefined });
    const unlock = await lockSqlite(t, service);
    await assertRefused(service, [...many(() => service.call('POST', '/v1/runs', COMMAND)), deliver(service)]);
    await unlock();
    await assertRecovers(service);

    await assertStops(service, () => lockSqlite(t, service));
  });
});

test('a commit that PostgreSQL does not confirm is reported as uncertain, and is safe to repeat', { ...needsPostgres, ...limited }, async (t) => {
  const postgres = await startPostgres(t);
  const dir = tempDir(t);
  let armed = false;
  await startTap(t, path.join(dir, SOCKET), path.join(postgres.dir, SOCKET), (client, server) => {
    let hasRun = false;
    return (chunk) => {
      hasRun ||= chunk.includes('the-key');
      if (!armed || !hasRun || !chunk.includes('COMMIT\0')) return;
      armed = false;
      server.unpipe(client).resume();
    };
  });
  const url = createDatabase(postgres.url);
  const service = await startService(t, { database_url: url.replace(postgres.dir, dir) });
  const send = () => service.call('POST', '/v1/runs', COMMAND, { headers: { 'idempotency-key': 'the-key' } });

  armed = true;
  assertHas(await send(), { status: 503, json: { may_have_taken_effect: true, detail: /may have taken effect/ } });
  const stored = sql(url, 'SELECT id FROM runs');
  const { json: run } = await send();
  assert.deepEqual([run.id], stored);
  assertHas(await service.finish(run), { stdout: 'once\n' });
});
