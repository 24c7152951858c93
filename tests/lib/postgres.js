// A PostgreSQL server of a test's own, which listens only on a Unix socket.
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { until } from './assert.js';
import { needs } from './machine.js';
import { childrenOf, isAlive, isStopped, kill } from './processes.js';

const VERSIONS = '/usr/lib/postgresql';
const NOBODY = 65534;

const bin = (fs.existsSync(VERSIONS) ? fs.readdirSync(VERSIONS) : [])
  .sort((a, b) => b - a)
  .map((version) => path.join(VERSIONS, version, 'bin'))
  .find((dir) => fs.existsSync(path.join(dir, 'initdb')));

export const hasPostgres = Boolean(bin);
export const needsPostgres = needs({ postgresql: hasPostgres });
export const postgresProgram = (name) => path.join(bin, name);

/** Set by tests/with-postgres.js: the server on which every service is to keep its store. */
export const postgresServer = process.env.RANPROOF_TEST_POSTGRES;

/** The answer's lines. */
export function sql(url, text) {
  const flags = ['--no-psqlrc', '--quiet', '--no-align', '--tuples-only', '--command', text, url];
  return execFileSync(postgresProgram('psql'), flags, { encoding: 'utf8' }).split('\n').slice(0, -1);
}

/** Makes an empty database on the server that `url` leads to, and returns its URL. */
export function createDatabase(url) {
  const name = `test_${randomBytes(6).toString('hex')}`;
  sql(url, `CREATE DATABASE ${name}`);
  return url.replace('/postgres?', `/${name}?`);
}

export class Postgres {
  dir = fs.mkdtempSync(path.join(os.tmpdir(), 'ranproof-postgres-'));
  url = `postgresql://ranproof@/postgres?host=${this.dir}`;
  #options = { cwd: this.dir, env: {}, ...(process.getuid() === 0 && { uid: NOBODY, gid: NOBODY }) };

  constructor() {
    if (this.#options.uid) fs.chownSync(this.dir, NOBODY, NOBODY);
    const flags = ['--no-sync', '--auth=trust', '--username=ranproof', '--encoding=UTF8', '--no-locale', 'data'];
    execFileSync(postgresProgram('initdb'), flags, this.#options);
  }

  async start() {
    const flags = ['-D', 'data', '-k', this.dir, '-c', 'listen_addresses=', '-c', 'shared_buffers=16MB'];
    this.child = spawn(postgresProgram('postgres'), flags, { ...this.#options, stdio: ['ignore', 'ignore', 'pipe'] });
    this.exited = once(this.child, 'exit');
    this.log = '';
    await new Promise((resolve, reject) => {
      this.child.stderr.on('data', (chunk) => (this.log += chunk).includes('ready to accept connections') && resolve());
      this.exited.then(() => reject(new Error(this.log)));
    });
    return this;
  }

  /** Freezes all its processes. Sockets stay open, and connecting succeeds, but nothing answers. */
  async pause() {
    await this.#freeze([this.child.pid]);
    await this.#freeze(childrenOf(this.child.pid));
  }

  async #freeze(pids) {
    for (const pid of pids) kill(pid, 'SIGSTOP');
    await until(() => pids.every((pid) => isStopped(pid) || !isAlive(pid)), 'PostgreSQL to pause');
  }

  resume() {
    for (const pid of [...childrenOf(this.child.pid), this.child.pid]) kill(pid, 'SIGCONT');
  }

  /** As a crash would: the next start has to recover. */
  async stop() {
    this.child.kill('SIGQUIT');
    await this.exited;
  }

  async remove() {
    await this.stop();
    fs.rmSync(this.dir, { recursive: true, force: true });
  }
}
