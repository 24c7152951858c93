// What the benchmarks share.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';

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
    console.log(`${what.padEnd(62)}${String(figure).padStart(16)}   ${verdict}`.trimEnd());
    if (target && !met) process.exitCode = 1;
  }
}

/** The median time of a command in milliseconds, by hyperfine. */
export function timeCommand(command, { pauseMs = 0, runs = 60, ...options } = {}) {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'ranproof-bench-'));
  const pause = pauseMs ? ['--prepare', `sleep ${pauseMs / 1000}`] : [];
  const args = ['-N', '--warmup', '3', '--runs', `${runs}`, ...pause, '--export-json', `${dir}/out`, command];
  const { status, stderr } = spawnSync('hyperfine', args, options);
  assert.equal(status, 0, String(stderr));
  const [result] = JSON.parse(fs.readFileSync(`${dir}/out`, 'utf8')).results;
  fs.rmSync(dir, { recursive: true });
  return result.median * 1000;
}

/** One kept connection to the service. Node's own clients take longer than what is being measured. */
export async function connect({ url, token }) {
  const { hostname, port } = new URL(url);
  const socket = net.connect({ host: hostname, port, noDelay: true }).setEncoding('utf8');
  await once(socket, 'connect');
  const post = (route, request) => new Promise((resolve) => {
    const body = JSON.stringify(request);
    let reply = '';
    socket.removeAllListeners('data').on('data', (text) => {
      reply += text;
      if (!reply.endsWith('}\n')) return;
      resolve({ ms: performance.now() - began, json: JSON.parse(reply.slice(reply.indexOf('\r\n\r\n'))) });
    });
    const began = performance.now();
    socket.write(`POST ${route} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${token}\r\n` +
      `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  });
  return { post, close: () => socket.destroy() };
}
