// Runs jobs, several at once, and measures each.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';

import { root } from '../lib/machine.js';

const LIMIT_MS = 20 * 60_000;

// Node cannot tell how much processor time a child has used, but the shell can. It misses that
// of a process which nobody waits for, as when a sandbox is ended by killing its first process.
const TIMED = '"$@" 3>&-; status=$?; LC_ALL=C; times >&3; exit $status';

/** The process group of each job that is running. */
const groups = new Set();

function signalGroup(group, signal) {
  try {
    process.kill(-group, signal);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.once(signal, () => {
    for (const group of groups) signalGroup(group, signal);
    process.kill(process.pid, signal);
  });
}

function cpuSeconds(times) {
  return [...times.matchAll(/(\d+)m([\d.]+)s/g)].reduce((sum, [, minutes, seconds]) => sum + 60 * minutes + Number(seconds), 0);
}

/** Runs `command`, with its output in the file `log`. Resolves to `{ status, wall, cpu }`, in seconds. */
export async function runCommand(command, env, log) {
  const began = performance.now();
  const output = fs.openSync(log, 'a');
  const stdio = ['ignore', output, output, 'pipe'];
  const child = spawn('bash', ['-c', TIMED, 'bash', ...command], { cwd: root, env, stdio, detached: true });
  const timer = setTimeout(() => {
    fs.writeSync(output, `\nkilled, as it had not ended after ${LIMIT_MS / 60_000} minutes\n`);
    signalGroup(child.pid, 'SIGKILL');
  }, LIMIT_MS);
  let times = '';
  child.stdio[3].on('data', (chunk) => (times += chunk));
  groups.add(child.pid);
  const [status] = await once(child, 'close');
  groups.delete(child.pid);
  clearTimeout(timer);
  fs.closeSync(output);
  return { status, wall: (performance.now() - began) / 1000, cpu: cpuSeconds(times) };
}

/**
 * Calls `run` on each job in order, with at most `width` at once. Two jobs of one test file never
 * overlap, since a test may look among all the machine's processes for its own.
 */
export async function runAll(jobs, width, run) {
  const waiting = [...jobs];
  const running = new Map();
  const mayStart = ({ file }) => !file || ![...running.keys()].some((other) => other.file === file);
  while (waiting.length || running.size) {
    const next = running.size < width ? waiting.findIndex(mayStart) : -1;
    if (next < 0) {
      await Promise.race(running.values());
    } else {
      const [job] = waiting.splice(next, 1);
      running.set(job, run(job).then(() => running.delete(job)));
    }
  }
}
