// One pass through a scenario: it counts the points that go by, and makes one of them go wrong.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

import { build, commandLine, defer, descendants, isAlive, kill, tempDir, until } from '../lib/harness.js';
import { stopServer } from '../lib/servers.js';

/** A commit is known by the tables that it writes, so its name holds when others come and go. */
function tablesOf(statements) {
  const names = [...statements.matchAll(/(?:INTO|UPDATE|FROM) (\w+)/g)].map((match) => match[1]);
  return [...new Set(names)].sort().join('+');
}

export class Trial {
  /** Each `{ kind, name }` so far. */
  points = [];
  /** How many times each command has said that it is running. */
  executions = {};
  callbacks = [];
  /** Every process that a kill took, or left without its service. */
  mustEnd = [];
  faultInjected = false;
  #armed = false;
  #counts = new Map();
  #recovery = Promise.resolve();

  /** `target` is `{ name, fault }`, or nothing for a pass in which all goes well. */
  constructor(t, target) {
    Object.assign(this, { t, target, fault: target?.fault, dir: tempDir(t) });
  }

  /** Starts what the service will talk to, and returns the settings that it needs. */
  async open() {
    const commits = net.createServer((socket) => this.#onCommit(socket));
    await once(commits.listen(path.join(this.dir, 'commits')), 'listening');
    const listener = http.createServer((request, reply) => this.#onRequest(request, reply));
    await once(listener.listen(0, '127.0.0.2'), 'listening');
    defer(this.t, () => {
      commits.close();
      stopServer(listener);
    });
    this.host = `127.0.0.2:${listener.address().port}`;
    return {
      env: {
        LD_PRELOAD: path.join(build, 'tests/crash/crash-shim.so'),
        CRASH_DIR: this.dir,
        RANPROOF_GITHUB_DEBOUNCE: '1ms',
        // Only a sweep brings back a delivery that could not be stored.
        ...this.fault?.name === 'refused' && { RANPROOF_GITHUB_SWEEP_INTERVAL: '3s' },
      },
      egress: [this.host],
    };
  }

  /** Points count from here on. With `ownsSandboxes`, commands must end when their victim does. */
  arm({ gh, service, front, ownsSandboxes }) {
    Object.assign(this, { gh, service, front, ownsSandboxes });
    this.#armed = true;
    const when = (call) => this.#reach(call.method === 'GET' ? 'read' : 'write', call.operationId);
    for (const target of ['rest', 'log']) gh?.inject(target, { when, ...this.#forSimulator() });
  }

  async disarm() {
    this.#armed = false;
    await this.#recovery;
  }

  /** Does what a careful client does: asks again after a 503, or when there is no answer. */
  retry(ask, what) {
    return until(async () => {
      await this.#recovery;
      const reply = await ask().catch((error) => assert.ok(error instanceof TypeError, error));
      return reply?.status !== 503 && reply;
    }, what);
  }

  /** Returns whether this is the point to go wrong. */
  #reach(kind, site) {
    if (!this.#armed) return false;
    this.#counts.set(site, (this.#counts.get(site) ?? 0) + 1);
    const name = `${site}#${this.#counts.get(site)}`;
    this.points.push({ kind, name });
    this.faultInjected ||= name === this.target?.name;
    return name === this.target?.name;
  }

  #kill() {
    const { victim } = this.fault;
    const { pid } = this.service;
    const below = descendants(pid);
    if (victim === 'runner') {
      const runner = below.find((each) => commandLine(each).includes('ranproof runner '));
      this.mustEnd = [runner, ...descendants(runner)];
      kill(runner);
      return until(() => !isAlive(runner), 'the runner to die');
    }
    this.mustEnd = below;
    [pid, ...victim === 'all' ? below : []].forEach(kill);
    this.#recovery = this.#restart();
    this.#recovery.catch(() => {}); // it is thrown to whoever waits for it next
    return until(() => !isAlive(pid), 'the service to die');
  }

  async #restart() {
    const stopped = this.service.stop('SIGKILL');
    await until(() => Promise.race([stopped.then(() => true), sleep(100)]), "the service's processes to follow it");
    await this.gh?.webhooks.settled();
    await this.service.start();
    if (this.front) this.front.target = this.service.url;
  }

  #timeOut(port) {
    fs.writeFileSync(path.join(this.dir, String(port)), '');
  }

  #forSimulator() {
    if (!this.fault) return {};
    const { victim, moment, effect } = this.fault;
    const perform = moment === 'after';
    if (victim) return { perform, drop: victim !== 'runner', [perform ? 'after' : 'before']: () => this.#kill() };
    if (effect === 'timeout') return { hang: true, before: (call) => this.#timeOut(call.port) };
    return effect === 'drop' ? { perform, drop: true } : { perform, status: 502 };
  }

  #chosenCommit = false;

  /** The store commits one transaction at a time, so each 'after' is of the last 'before'. */
  #onCommit(socket) {
    createInterface(socket).on('error', () => {}).once('line', async (line) => {
      const [moment] = line.split(' ');
      if (moment === 'before') this.#chosenCommit = this.#reach('commit', tablesOf(line));
      const isDue = this.#chosenCommit && moment === this.fault.moment;
      if (isDue && this.fault.victim) await this.#kill();
      socket.end(isDue && this.fault.effect ? 'n' : 'y');
    });
  }

  async #onRequest(request, reply) {
    const [, route, name] = request.url.split('/');
    if (route === 'callback') return this.#onCallback(request, reply);
    this.executions[name] = (this.executions[name] ?? 0) + 1;
    if (this.#reach('command', `command:${name}`)) {
      await this.#kill();
      // Left without an answer, the command would run on for ever.
      if (this.ownsSandboxes) return;
    }
    reply.end();
  }

  async #onCallback(request, reply) {
    const body = await text(request).catch(() => null);
    if (!body) return;
    const { victim, moment, effect } = this.#reach('write', 'callback') ? this.fault : {};
    if (moment !== 'before' || victim === 'runner') this.callbacks.push(JSON.parse(body).data);
    if (victim) await this.#kill();
    if (effect === 'timeout') this.#timeOut(request.socket.remotePort);
    else if (effect === 'drop') reply.destroy();
    else reply.writeHead(effect ? 502 : 204).end();
  }
}
