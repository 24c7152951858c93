// What the benchmarks share.
import fs from 'node:fs';
import os from 'node:os';

export function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return sorted[sorted.length >> 1];
}

/** A field of /proc/PID/status, such as VmRSS, in megabytes. */
export function memoryOf(pid, field = 'VmRSS') {
  const status = fs.readFileSync(`/proc/${pid}/status`, 'utf8');
  return Number(status.match(new RegExp(`^${field}:\\s*(\\d+)`, 'm'))?.[1] ?? 0) * 1024 / 1e6;
}

/** Prints rows of [what, figure, target, met], and fails the process if a target is missed. */
export function report(rows) {
  console.log(`${os.cpus().length} × ${os.cpus()[0].model}, Linux ${os.release()}\n`);
  for (const [what, figure, target = '', met] of rows) {
    const verdict = target && `${met ? 'meets' : 'MISSES'} ${target}`;
    console.log(`${what.padEnd(62)}${String(figure).padStart(12)}   ${verdict}`.trimEnd());
    if (target && !met) process.exitCode = 1;
  }
}
