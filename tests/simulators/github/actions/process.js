// A step's process, stopped the way GitHub's runner stops it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { delimiter, resolve } from 'node:path';

// Returns where a program is on PATH, or undefined.
export function findProgram(name) {
  const dirs = process.env.PATH.split(delimiter).filter(Boolean);
  return dirs.map((dir) => resolve(dir, name)).find((path) => existsSync(path));
}

function listProcesses() {
  const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  return pids.flatMap((pid) => {
    try {
      const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
      const [, parent, , session] = stat
        .slice(stat.lastIndexOf(')') + 2)
        .split(' ')
        .map(Number);
      return { pid: Number(pid), parent, session };
    } catch {
      return []; // It ended after the directory was read.
    }
  });
}

// The members of a session, and their descendants even if those have left it.
function family(leader) {
  const all = listProcesses();
  const pids = new Set(all.filter(({ session }) => session === leader).map(({ pid }) => pid));
  for (const pid of pids) {
    for (const child of all.filter(({ parent }) => parent === pid)) pids.add(child.pid);
  }
  return pids;
}

function killIfAlive(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

export class Child {
  #process;
  #settings;
  #timers = [];
  #timedOut = false;
  #interrupted = false;

  // `done` resolves to { code, timedOut } once the output has been read and nothing is left.
  constructor([program, ...args], { cwd, env, timeoutMs, onOutput }, settings) {
    this.#settings = settings;
    // Its own session is what tells the step's processes from everyone else's.
    this.#process = spawn(program, args, {
      cwd,
      env,
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    for (const stream of ['stdout', 'stderr']) {
      this.#process[stream].on('data', (chunk) => onOutput(stream, chunk));
    }
    // Background children get a few seconds to let go of the pipes.
    this.#process.on('exit', () => this.#after(settings.drainMs, () => this.kill()));
    if (timeoutMs) {
      this.#after(timeoutMs, () => {
        this.#timedOut = true;
        this.interrupt();
      });
    }
    this.done = this.#wait();
  }

  #after(ms, action) {
    this.#timers.push(setTimeout(action, ms));
  }

  async #wait() {
    try {
      const [code, signal] = await once(this.#process, 'close');
      this.#killFamily();
      return { code: code ?? 128 + constants.signals[signal], timedOut: this.#timedOut };
    } finally {
      this.#timers.forEach(clearTimeout);
    }
  }

  #killFamily() {
    const { pid } = this.#process;
    if (pid === undefined) return;
    const pids = family(pid);
    // The group goes at once, so that none of it can fork between two signals.
    if (pids.size > 0) [-pid, ...pids].forEach(killIfAlive);
  }

  // The first two signals go to the step's own process alone.
  interrupt() {
    if (this.#interrupted) return;
    this.#interrupted = true;
    const { sigtermAfterMs, sigkillAfterMs } = this.#settings;
    this.#process.kill('SIGINT');
    this.#after(sigtermAfterMs, () => this.#process.kill('SIGTERM'));
    this.#after(sigtermAfterMs + sigkillAfterMs, () => this.kill());
  }

  kill() {
    this.#killFamily();
    // Allow for what is already in the pipes, but do not wait on a daemon that got away.
    this.#after(200, () => this.#process.stdio.forEach((pipe) => pipe?.destroy()));
  }
}
