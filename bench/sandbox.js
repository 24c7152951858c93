// The namespace provider, beside bubblewrap and cp. Rounds alternate, so that both see the same noise.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { build, startCli, startService, tempDir, withCleanup } from '../tests/lib/harness.js';
import { connect, median, memoryOf, report, timeCommand } from './measure.js';

const ROUNDS = 5;
const PAUSE_MS = 20; // between runs, for a used sandbox to be cleared away and replaced
const BWRAP = 'bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc true';
const ranproof = path.join(build, 'ranproof');

async function timeRequests(service) {
  const client = await connect(service);
  const times = [];
  for (let i = 0; i < 60; i++) {
    const { ms, json } = await client.post('/v1/runs?wait=10', { command: ['true'] });
    assert.ok(json.exit_code === 0 && json.isolation.limits.startsWith('cgroup'), JSON.stringify(json));
    times.push(ms);
    await sleep(PAUSE_MS);
  }
  client.close();
  return median(times);
}

async function compareStarts(scope) {
  const service = await startService(scope, { log_level: 'info' });
  const options = { cwd: tempDir(scope), env: { PATH: '/usr/bin:/bin', HOME: tempDir(scope) }, pauseMs: PAUSE_MS };
  const [bwrap, posted, cold] = [[], [], []];
  for (let round = 0; round < ROUNDS; round++) {
    bwrap.push(timeCommand(BWRAP, options));
    posted.push(await timeRequests(service));
    cold.push(timeCommand(`${ranproof} run -- true`, options));
  }
  const row = (what, times, target) => {
    const ratio = median(times.map((ms, round) => ms / bwrap[round]));
    return [what, `${median(times).toFixed(2)} ms, ${ratio.toFixed(2)}×`, `${target}×`, ratio <= target];
  };
  return [
    ['bwrap --unshare-all … true', `${median(bwrap).toFixed(2)} ms`],
    row('POST /v1/runs?wait for `true`', posted, 1),
    row('A cold `ranproof run -- true`', cold, 1.25),
  ];
}

async function timeOutput(scope, flags, what) {
  const args = ['run', ...flags, '--', 'head', '-c', '1000000000', '/dev/zero'];
  const began = performance.now();
  const { child } = startCli(scope, args, { cwd: tempDir(scope) });
  child.stdout.removeAllListeners('data').resume();
  let peak = 0;
  const watcher = setInterval(() => {
    const family = fs.readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, 'utf8').split(' ').filter(Boolean);
    peak = Math.max(peak, [child.pid, ...family].reduce((sum, pid) => sum + memoryOf(pid, 'VmHWM'), 0));
  }, 50);
  const [status] = await once(child, 'exit').finally(() => clearInterval(watcher));
  assert.equal(status, 0);
  const rate = 1e6 / (performance.now() - began);
  return [`1 GB of output, ${what} (peak ${peak.toFixed(0)} MB resident)`, `${rate.toFixed(0)} MB/s`, '500 MB/s', rate >= 500];
}

async function compareCopies(scope) {
  const files = Object.fromEntries(Array.from({ length: 20_000 }, (_, i) => [`${i % 40}/${i % 1000}/${i}`, 'x'.repeat(2000)]));
  const [dir, target] = [tempDir(scope, files), tempDir(scope)];
  const [copies, readies] = [[], []];
  const settle = async () => {
    await sleep(1500);
    spawnSync('sync');
  };
  for (let round = 0; round < ROUNDS; round++) {
    await settle();
    let began = performance.now();
    assert.equal(spawnSync('cp', ['-a', dir, path.join(target, 'copy')]).status, 0);
    copies.push(performance.now() - began);
    fs.rmSync(path.join(target, 'copy'), { recursive: true });

    await settle();
    began = performance.now();
    const { child, done } = startCli(scope, ['run', '--dir', dir, '--', 'sh', '-c', 'mv 7 renamed && echo ready']);
    await once(child.stdout, 'data');
    readies.push(performance.now() - began);
    assert.equal((await done).status, 0);
  }
  await settle();
  return [
    ['cp -a of 20,000 files', `${median(copies).toFixed(0)} ms`],
    ['The same as --dir, until a directory has been renamed', `${median(readies).toFixed(0)} ms`, 'cp -a', median(readies) <= median(copies)],
  ];
}

await withCleanup(async (scope) => report([
  ...await compareStarts(scope),
  ...process.env.ONLY_STARTS ? [] : [
    await timeOutput(scope, [], 'under the default limit'),
    await timeOutput(scope, ['--max-output', '1G'], 'all of it kept'),
    ...await compareCopies(scope),
  ],
]));
