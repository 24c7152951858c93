// Starts programs, and looks at processes, any of which may end at any moment.
import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';

import { until } from './assert.js';

/** Starts a program. `done` resolves to its status and output; `output()` is that so far. */
export function start(program, args, { input, ...options } = {}) {
  const child = spawn(program, args, options);
  const chunks = { stdout: [], stderr: [] };
  const output = () => ({
    bytes: Buffer.concat(chunks.stdout),
    stdout: Buffer.concat(chunks.stdout).toString(),
    stderr: Buffer.concat(chunks.stderr).toString(),
  });
  child.stdout.on('data', (chunk) => chunks.stdout.push(chunk));
  child.stderr.on('data', (chunk) => chunks.stderr.push(chunk));
  child.stdin.on('error', () => {}).end(input);
  const done = once(child, 'close').then(([status, signal]) => ({ status, signal, ...output() }));
  return { child, done, output };
}

/** A file under /proc/PID, or nothing once the process has gone. */
export function readProc(pid, name) {
  try {
    return fs.readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

export const commandLine = (pid) => readProc(pid, 'cmdline').replaceAll('\0', ' ');

/** A process that has ended is not alive, even if its parent has yet to wait for it. */
export const isAlive = (pid) => /^State:\s+[^ZX\s]/m.test(readProc(pid, 'status'));

export const isStopped = (pid) => /^State:\s+T/m.test(readProc(pid, 'status'));

/** The living processes whose command line, with a NUL after each argument, includes `text`. */
export function processesWith(text) {
  const pids = fs.readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  return pids.filter((pid) => readProc(pid, 'cmdline').includes(text)).map(Number);
}

export function threadsOf(pid) {
  try {
    return fs.readdirSync(`/proc/${pid}/task`);
  } catch {
    return [];
  }
}

export function childrenOf(pid) {
  const lists = threadsOf(pid).map((thread) => readProc(pid, `task/${thread}/children`));
  return lists.join(' ').split(' ').filter(Boolean).map(Number);
}

export function descendants(pid) {
  return childrenOf(pid).flatMap((child) => [child, ...descendants(child)]);
}

/** Sends a signal, and returns whether the process was there. */
export function kill(pid, signal = 'SIGKILL') {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
    return false;
  }
}

/** Kills those processes below `pid` whose command line matches. Returns how many. */
export function killBelow(pid, pattern) {
  return descendants(pid).filter((each) => pattern.test(commandLine(each)) && kill(each)).length;
}

/**
 * Holds a sandboxed command still for as long as a test needs, where a sleep would race with the test.
 * The shell command `command` waits, silently, until `release()` is called, and then succeeds.
 */
export function makePause() {
  const seconds = `600.${randomInt(1e9, 1e10)}`;
  const find = () => until(() => processesWith(`sleep\0${seconds}`)[0], 'the command to pause');
  return { command: `{ sleep ${seconds} & wait; } 2>/dev/null`, release: async () => kill(await find()) };
}
