// Starts the real programs, from RANPROOF_BUILD, and ends them.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';

import { findProgram, startGitHub } from '../simulators/github/index.js';
import { checkAccepted, checkReply, parseEvent } from './openapi.js';
import { createDatabase, hasPostgres, sql } from './postgres.js';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const build = path.resolve(root, process.env.RANPROOF_BUILD ?? 'build');
export const isRoot = process.getuid() === 0;
export const SYSTEM_PATH = '/usr/local/bin:/usr/bin:/bin';

/** A test's `skip` option: the reason if `met` is false, but never in CI. */
export function unless(met, reason) {
  return met || process.env.CI === 'true' ? false : reason;
}

/** For programs that run in a sandbox, which sees only the system's. */
export function needsInSandbox(...names) {
  const isThere = (name) => SYSTEM_PATH.split(':').some((dir) => fs.existsSync(path.resolve(dir, name)));
  const missing = names.filter((name) => !isThere(name));
  return { skip: unless(missing.length === 0, `not installed: ${missing.join(', ')}`) };
}

export function needsProgram(name) {
  return { skip: unless(findProgram(name), `${name} is not installed`) };
}

export const needsPostgres = { skip: unless(hasPostgres, 'postgresql is not installed') };

/** Set by tests/with-postgres.js: the server on which every service is to keep its store. */
export const postgresServer = process.env.RANPROOF_TEST_POSTGRES;

/** What to undo, last first. Takes a test's context, or anything else with `after`. */
const undoings = new WeakMap();
export function defer(t, undo) {
  if (!undoings.has(t)) {
    undoings.set(t, []);
    t.after(async () => {
      const failures = [];
      for (const each of undoings.get(t).reverse()) {
        await Promise.resolve().then(each).catch((error) => failures.push(error));
      }
      if (failures.length) throw failures[0];
    });
  }
  undoings.get(t).push(undo);
}

/** For code outside a test: gives `body` something to pass in place of a test's context. */
export async function withCleanup(body) {
  let cleanUp;
  try {
    return await body({ after: (undo) => (cleanUp = undo) });
  } finally {
    await cleanUp?.();
  }
}

export function writeFiles(dir, files) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    fs.writeFileSync(path.join(dir, name), content);
  }
  return dir;
}

export function tempDir(t, files = {}) {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'ranproof-test-'));
  fs.chmodSync(dir, 0o755);
  defer(t, () => fs.rmSync(dir, { recursive: true, force: true, maxRetries: 20 }));
  return writeFiles(dir, files);
}

/** Every file under `dir`, by its relative path. */
export function readTree(dir, prefix = '') {
  return Object.fromEntries(fs.readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(dir, entry.name);
    if (entry.isDirectory()) return Object.entries(readTree(file, `${prefix}${entry.name}/`));
    return entry.isFile() ? [[prefix + entry.name, fs.readFileSync(file, 'utf8')]] : [];
  }));
}

export async function until(probe, what, timeoutMs = 60_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(15)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`gave up waiting for ${what}`);
}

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

const homes = new WeakMap();
function homeOf(t) {
  if (!homes.has(t)) homes.set(t, tempDir(t, { '.config/ranproof/config.yml': '' }));
  return homes.get(t);
}

/** Starts ranproof with an environment and a home of its own, so no real setting can leak in. */
export function startCli(t, args, { env, ...options } = {}) {
  const clean = { PATH: SYSTEM_PATH, HOME: homeOf(t), ...env };
  const started = start(path.join(build, 'ranproof'), args, { env: clean, ...options });
  defer(t, () => started.child.kill('SIGKILL'));
  return started;
}

export async function cli(t, args, options) {
  const result = await startCli(t, args, options).done;
  assert.doesNotMatch(result.stderr, /Sanitizer|runtime error/);
  return result;
}

/** The ids of the processes below `pid`. */
export function descendants(pid) {
  try {
    const tasks = fs.readdirSync(`/proc/${pid}/task`);
    const lists = tasks.map((task) => fs.readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8'));
    const children = lists.join(' ').split(' ').filter(Boolean).map(Number);
    return children.flatMap((child) => [child, ...descendants(child)]);
  } catch {
    return [];
  }
}

/** Kills those processes below `pid` whose command line matches. Returns how many. */
export function killBelow(pid, pattern) {
  return descendants(pid).filter((each) => {
    try {
      const line = fs.readFileSync(`/proc/${each}/cmdline`, 'utf8').replaceAll('\0', ' ');
      return pattern.test(line) && process.kill(each, 'SIGKILL');
    } catch {
      return false;
    }
  }).length;
}

class Service {
  logs = [];

  constructor(t, file, { gh, env }) {
    Object.assign(this, { t, file, gh, env, dataDir: path.join(path.dirname(file), 'data') });
  }

  async start(env = {}) {
    const process = startCli(this.t, ['serve', '--config', this.file], { env: { ...this.env, ...env } });
    this.process = process;
    defer(this.t, () => this.process === process && this.stop());
    const line = await until(() => {
      assert.equal(process.child.exitCode, null, process.output().stderr);
      return process.output().stderr.split('\n').find((each) => each.includes('"listening"'));
    }, 'the service to listen');
    this.url = JSON.parse(line).url;
    if (this.gh) this.gh.webhooks.url = `${this.url}/webhooks/github`;
    return this;
  }

  get pid() {
    return this.process.child.pid;
  }

  log() {
    const lines = (this.process?.output().stderr ?? '').split('\n').slice(0, -1);
    return [...this.logs, ...lines.map((line) => JSON.parse(line))];
  }

  async stop(signal = 'SIGTERM') {
    const { child, done } = this.process;
    child.kill(signal);
    const { status, stderr } = await done;
    assert.doesNotMatch(stderr, /Sanitizer|runtime error/);
    this.logs = this.log();
    this.process = null;
    if (signal === 'SIGTERM') assert.equal(status, 0, stderr);
  }

  /** Starts it again on the same port. */
  async restart(signal, env) {
    if (this.process) await this.stop(signal);
    return this.start({ RANPROOF_LISTEN: new URL(this.url).host, ...env });
  }

  async createToken(scope, ...repos) {
    const flags = ['--name', 'test', '--scope', scope, ...repos.flatMap((repo) => ['--repo', repo])];
    const made = await cli(this.t, ['token', 'create', '--config', this.file, ...flags]);
    assert.equal(made.status, 0, made.stderr);
    return made.stdout.trim();
  }

  /** Runs a statement on its store, and returns what that prints. */
  async sql(text) {
    const url = /"database_url":"(.*?)"/.exec(fs.readFileSync(this.file, 'utf8'))?.[1];
    if (url) return sql(url, text).join('\n');
    const args = ['-cmd', '.timeout 5000', path.join(this.dataDir, 'ranproof.db'), text];
    const { stdout, stderr } = await start('sqlite3', args).done;
    assert.equal(stderr, '');
    return stdout.trim();
  }

  /** Every reply is checked against the OpenAPI description. */
  async fetch(route, { token = this.token, headers, ...options } = {}) {
    const authorization = token ? { authorization: `Bearer ${token}` } : {};
    const reply = await fetch(this.url + route, {
      headers: { connection: 'close', ...authorization, ...headers },
      ...options,
    });
    return checkReply(options.method ?? 'GET', new URL(reply.url).pathname, reply);
  }

  /** A `body` that is not a string is sent as JSON. */
  async call(method, route, body, options) {
    const text = typeof body === 'object' ? JSON.stringify(body) : body;
    const reply = await this.fetch(route, { method, body: text, ...options });
    if (reply.ok && typeof body === 'object') checkAccepted(method, route.split('?')[0], JSON.parse(text));
    return { status: reply.status, headers: reply.headers, json: await reply.json() };
  }

  async submit(request, options) {
    const { status, json } = await this.call('POST', '/v1/runs', request, options);
    assert.equal(status, 201, JSON.stringify(json));
    return json;
  }

  async finish({ id }) {
    const { json } = await this.call('GET', `/v1/runs/${id}?wait=240`);
    assert.equal(json.state, 'done', JSON.stringify([json, this.log().slice(-5)]));
    return json;
  }

  async run(request) {
    return this.finish(await this.submit(request));
  }

  /** Waits until the run, as it stands, satisfies `test`. */
  watch({ id }, test, what = 'the run to change') {
    return until(async () => {
      const { json } = await this.call('GET', `/v1/runs/${id}`);
      return test(json) && json;
    }, what);
  }

  async bytes({ id }, stream) {
    return Buffer.from(await (await this.fetch(`/v1/runs/${id}/${stream}`)).arrayBuffer());
  }

  async *events({ id }, headers) {
    const reply = await this.fetch(`/v1/runs/${id}/events`, { headers });
    assert.equal(reply.headers.get('content-type'), 'text/event-stream');
    let pending = '';
    for await (const text of reply.body.pipeThrough(new TextDecoderStream())) {
      const blocks = (pending + text).split('\n\n');
      pending = blocks.pop();
      yield* blocks.map(parseEvent).filter(Boolean).map(({ id, event, data }) => ({ id, name: event, data }));
    }
  }

  async allEvents(run, headers) {
    const events = [];
    for await (const event of this.events(run, headers)) events.push(event);
    return events;
  }

  /** Sends exactly `body` to the webhook route, signed unless `headers` say otherwise. */
  deliver(event, body, headers = {}) {
    const digest = createHmac('sha256', this.gh.webhooks.secret).update(body).digest('hex');
    const all = {
      'content-type': 'application/json',
      'x-github-event': event,
      'x-github-delivery': randomUUID(),
      'x-hub-signature-256': `sha256=${digest}`,
      ...headers,
    };
    const present = Object.entries(all).filter(([, value]) => value !== undefined);
    return this.call('POST', '/webhooks/github', undefined, {
      body,
      token: null,
      headers: Object.fromEntries(present),
    });
  }
}

/** Writes a configuration, as JSON is YAML too. With `gh`, it is for that simulator's App. */
export function writeConfig(t, { gh, actions, sandbox, ...config } = {}) {
  const github = gh && {
    app_id: gh.app.id,
    private_key_file: 'app.pem',
    webhook_secret_file: 'secret',
    api_url: gh.apiUrl,
    oidc_issuer: gh.oidc.url,
    debounce: '200ms',
  };
  const settings = {
    listen: '127.0.0.1:0',
    data_dir: 'data',
    database_url: postgresServer && createDatabase(postgresServer),
    github,
    actions: { poll_interval: '50ms', ...actions },
    sandbox: { allow_rlimits: !isRoot, ...sandbox },
    ...config,
  };
  const secrets = gh ? { 'app.pem': gh.app.privateKey, secret: gh.webhooks.secret } : {};
  return path.join(tempDir(t, { 'config.yml': JSON.stringify(settings), ...secrets }), 'config.yml');
}

/** Starts a service, whose `token` is an admin's. `env` is for each of its processes. */
export async function startService(t, { env, ...config } = {}, file = writeConfig(t, config)) {
  const service = await new Service(t, file, { gh: config.gh, env }).start();
  service.token = await service.createToken('admin');
  return service;
}

/**
 * Starts a simulator. When the test ends, nothing may have broken GitHub's rules. Its jobs share one
 * compilation of the supervisor, unless `options` has another `pathPrefix`.
 */
export async function startSimulator(t, options) {
  const gh = await startGitHub({ pathPrefix: [path.join(build, 'tests/cached-gcc')], ...options });
  defer(t, async () => {
    await gh.close();
    assert.deepEqual([...new Set(gh.violations)], []);
  });
  return gh;
}

/** A simulator, a service for its App, and the private repository owner/project with a writer. */
export async function startApp(t, { files = { 'a.txt': 'one\n' }, github, config } = {}) {
  const gh = await startSimulator(t, github);
  const repo = gh.createRepo('owner/project', { files, private: true });
  repo.addUser('writer', 'write');
  return { gh, repo, service: await startService(t, { gh, ...config }) };
}

export function scratchBranches(repo) {
  return repo.branches().filter((name) => name.startsWith('ranproof/'));
}

export function branchesGone(repo) {
  return until(() => scratchBranches(repo).length === 0, 'the scratch branches to be deleted');
}

/** Asserts that `actual` has each member of `expected`; a regular expression must match. */
export function assertHas(actual, expected, where = '') {
  for (const [key, value] of Object.entries(expected)) {
    const context = `${where}${key} in ${inspect(actual, { depth: 2, maxStringLength: 500, breakLength: Infinity }).slice(0, 1500)}`;
    if (value instanceof RegExp) assert.match(String(actual?.[key]), value, context);
    else if (value?.constructor === Object) assertHas(actual?.[key], value, `${where}${key}.`);
    else assert.deepEqual(actual?.[key], value, context);
  }
}

/** The files that `ranproof init --dispatch` writes. */
export async function dispatchFiles(t, env) {
  const dir = tempDir(t);
  assertHas(await cli(t, ['init', '--dispatch', '--dir', dir], { env }), { status: 0 });
  return readTree(dir);
}
