// Input past a limit is refused by name, by a service that has too little memory to hold it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import test from 'node:test';

import { assertHas, defer, needsProgram, startApp, startService } from '../../lib/harness.js';
import { createWorkspace } from '../../lib/workspace.js';

const MIB = 1 << 20;
const HEADROOM = 96 * MIB;
const withPrlimit = needsProgram('prlimit');

function measure(service, field) {
  return 1024 * fs.readFileSync(`/proc/${service.pid}/status`, 'utf8').match(`${field}:\\s*(\\d+)`)[1];
}

/** The runner has started by now, so it and its commands do not inherit the cap. */
function capMemory(t, service) {
  const peak = measure(service, 'VmHWM');
  execFileSync('prlimit', ['--pid', service.pid, `--data=${measure(service, 'VmData') + HEADROOM}`]);
  defer(t, () => {
    const growth = measure(service, 'VmHWM') - peak;
    t.diagnostic(`the peak grew by ${Math.round(growth / MIB)} MiB`);
    assert.ok(growth < HEADROOM);
  });
}

/** Announces a body, and resolves to the reply, which has to come without it. */
async function announce(service, method, route, length) {
  const headers = { authorization: `Bearer ${service.token}`, 'content-length': length, expect: '100-continue' };
  const request = http.request(service.url + route, { method, headers, agent: false });
  request.on('continue', () => request.destroy(new Error('the service asked for the body')));
  const [reply] = await once(request, 'response');
  return json(reply).finally(() => request.destroy());
}

/** Sends a body of unannounced length. */
async function pour(service, route, length) {
  const request = http.request(service.url + route, { method: 'POST', headers: { authorization: `Bearer ${service.token}` }, agent: false });
  request.write(Buffer.alloc(length));
  const [reply] = await once(request.end(), 'response');
  return json(reply);
}

const fix = (id, patch) => ({ id, patch });
const withTasks = (service, tasks) => createWorkspace(service, { config: JSON.stringify({ tasks }) });

test('the default limits', withPrlimit, async (t) => {
  const { service } = await startApp(t);
  const workspace = await withTasks(service, { test: { run: `head -c ${33 * MIB} /dev/zero >r.tap`, report: 'r.tap' } });
  const command = 'true';
  capMemory(t, service);

  await t.test('on bodies', async () => {
    for (const [route, limit, detail] of [['/webhooks/github', 25 * MIB, /25 MiB \(limits\.webhook_size\)/],
      ['/v1/runs', 16 * MIB, /16 MiB \(limits\.request_size\)/]]) {
      assertHas(await announce(service, 'POST', route, limit + 1), { status: 413, detail });
      assertHas(await announce(service, 'POST', route, String(2n ** 63n)), { status: 413, detail });
      assertHas(await pour(service, route, limit + 1), { status: 413, detail });
    }
    assertHas(await announce(service, 'PUT', `/v1/workspaces/${workspace.id}/files/a`, 10 * 1024 * MIB + 1),
      { status: 413, detail: /10 GiB \(limits\.workspace_size\)/ });
  });

  await t.test('on what a request asks for', async () => {
    for (const [route, request, detail] of [
      ['runs', { command, timeout_ms: 1_800_001 }, /30m \(limits\.step_timeout\)/],
      ['runs', { command, max_output_bytes: 8 * MIB + 1 }, /8 MiB \(limits\.stream_output\)/],
      ['runs', { command, fixes: [fix('a', '\n'.repeat(5 * MIB + 1))] }, /5 MiB \(limits\.patch_size\)/],
      ['runs', { command, fixes: Array.from({ length: 51 }, (_, i) => fix(`f${i}`, 'x')) }, /50.*limits\.fixes/],
      ['runs', `[${'[],'.repeat(5 * MIB)}1]`, /more than 100000 values/],
      ['workspaces', { config: '#'.repeat((256 << 10) + 1) }, /256 KiB \(limits\.yaml_size\)/],
    ]) {
      assertHas(await service.call('POST', `/v1/${route}`, request), { status: /^4/, json: { detail } });
    }
  });

  await t.test('on patches that are within theirs, but costly to read', async () => {
    for (const [patch, message] of [
      ['x\n'.repeat(2.5 * MIB), /no unified diff/],
      [`--- a/x\n+++ b/x\n${'@@\n+\n'.repeat(1_000_000)}`, /more than 100000 hunks/],
      [`${`diff --git "${' '.repeat(8000)}\nrename from x\nrename to y\n`.repeat(600)}@@`, /hunk 1/],
    ]) {
      assertHas(await service.run({ command, fixes: [fix('a', patch)] }), { verdicts: { 0: { reason: { message } } } });
    }
  });

  await t.test('on what a command sends back', async () => {
    assertHas(await service.run({ command: `head -c ${2 * HEADROOM} /dev/zero` }),
      { exit_code: 0, truncated: true, stdout_bytes: 2 * HEADROOM });
    const patch = '--- /dev/null\n+++ b/a\n@@ -0,0 +1 @@\n+a\n';
    assertHas(await workspace.run({ tasks: ['test'], fixes: [fix('a', patch)] }),
      { verdicts: { 0: { verdict: 'inconclusive', reason: { message: /limits\.report_size/ } } } });
  });
});

test('limits that take too long to reach, when lowered', withPrlimit, async (t) => {
  const limits = { workspaces: 1, local_jobs: 1, queued_runs: 1, queue_timeout: '500ms', job_timeout: '2s', job_output: '1M' };
  const service = await startService(t, { limits });
  const workspace = await withTasks(service, { loud: `head -c ${4 * MIB} /dev/zero` });
  capMemory(t, service);

  assertHas(await service.call('POST', '/v1/workspaces', {}), { status: 429, json: { detail: /limits\.workspaces/ } });
  const loud = await workspace.run({ tasks: ['loud'] });
  assertHas(loud, { exit_code: 0, stdout_bytes: 4 * MIB });
  assert.ok((await service.bytes(loud, 'stdout')).length < 2 * MIB);

  const running = await service.submit({ command: 'sleep 600' });
  await service.watch(running, ({ state }) => state === 'running');
  const queued = await service.submit({ command: 'true' });
  assertHas(await service.call('POST', '/v1/runs', { command: 'true' }), { status: 429, json: { detail: /limits\.queued_runs/ } });
  assertHas(await service.finish(queued), { ending: 'not_started', reason: { message: /limits\.queue_timeout/ } });
  assertHas(await service.finish(running), { reason: { message: /limits\.job_timeout/ } });
});
