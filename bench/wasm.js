// The wasm provider: through the HTTP API, from a cold start beside Node, and over many runs.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { build, descendants, startCli, startService, tempDir, until, withCleanup } from '../tests/lib/harness.js';
import { connect, median, memoryOf, report, timeCommand } from './measure.js';

const ROUNDS = 5;
const RUNS = Number(process.env.RUNS ?? 20_000);
const WARM_UP = 2000; // by when the store's caches are full
const ranproof = path.join(build, 'ranproof');

const familyMemory = (pid, field) => [pid, ...descendants(pid)].reduce((sum, each) => sum + memoryOf(each, field), 0);

async function timeRequests(client, count) {
  const times = [];
  for (let i = 0; i < count; i++) {
    const { ms, json } = await client.post('/v1/runs?wait=10', { js: `return ${i} + 1` });
    assert.equal(json.stdout, `${i + 1}\n`, JSON.stringify(json));
    times.push(ms);
  }
  return times;
}

/** The memory of the service and all its processes, once the last run has been cleared away. */
async function settledMemory({ pid }) {
  await sleep(500);
  return familyMemory(pid, 'VmRSS');
}

async function measureService(scope) {
  const service = await startService(scope);
  service.process.child.stderr.removeAllListeners('data').resume();
  const client = await connect(service);
  await timeRequests(client, WARM_UP);
  const before = await settledMemory(service);
  const times = (await timeRequests(client, RUNS)).sort((a, b) => a - b);
  const after = await settledMemory(service);
  client.close();
  return [
    ['POST /v1/runs?wait for a trivial snippet', `${median(times).toFixed(2)} ms`, '4 ms', median(times) <= 4],
    ['  99th percentile', `${times[Math.floor(RUNS * 0.99)].toFixed(2)} ms`],
    [`Resident memory, all processes, before and after ${RUNS} in a row`, `${before.toFixed(1)}, ${after.toFixed(1)} MB`,
      'within 2 MB', after - before <= 2],
  ];
}

/** The sum of each process's peak, which counts shared pages several times. */
async function peakOfCli(scope, cwd) {
  const js = 'console.log("up"); await new Promise((done) => setTimeout(done, 1000))';
  const { child, output, done } = startCli(scope, ['run', '--js', js], { cwd });
  await until(() => output().stdout, 'the snippet to start');
  const peak = familyMemory(child.pid, 'VmHWM');
  assert.equal((await done).status, 0);
  return peak;
}

async function measureCli(scope) {
  const options = { cwd: tempDir(scope), env: { PATH: '/usr/bin:/bin', HOME: tempDir(scope) }, runs: 30 };
  assert.equal(String(spawnSync(ranproof, ['run', '--js', '1+1'], options).stdout), '2\n');
  const [ours, node] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    ours.push(timeCommand(`${ranproof} run --js 1+1`, options));
    node.push(timeCommand(`${fs.realpathSync(process.execPath)} -e console.log(1+1)`, options));
  }
  const ratio = median(node.map((ms, round) => ms / ours[round]));
  const peak = await peakOfCli(scope, options.cwd);
  return [
    [`node -e (${process.version})`, `${median(node).toFixed(2)} ms`],
    ['A cold `ranproof run --js`', `${median(ours).toFixed(2)} ms, ${ratio.toFixed(1)}×`, '10× faster', ratio >= 10],
    ['  peak resident memory of its three processes, added up', `${peak.toFixed(1)} MB`, '16 MB', peak < 16],
  ];
}

report([...await withCleanup(measureService), ...await withCleanup(measureCli)]);
