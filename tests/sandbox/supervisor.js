// Writes jobs, runs the supervisor, and reads its events back, with no code shared with the product.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';

import { build, until, writeFiles } from '../lib/harness.js';
import { stopServer } from '../lib/servers.js';

export const KiB = 1024;
export const MiB = 1024 * KiB;
export const supervisor = path.join(build, 'ranproof-supervisor');
export const sanitized = fs.readFileSync(supervisor).includes('__asan_init');

const top = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'ranproof-sandbox-')));
fs.chmodSync(top, 0o755);
process.on('exit', () => fs.rmSync(top, { recursive: true, force: true }));

/** A new directory that anyone may read, with `files` in it. */
export function directory(files = {}) {
  const dir = fs.mkdtempSync(path.join(top, 'd'));
  fs.chmodSync(dir, 0o755);
  return writeFiles(dir, files);
}

// A copy, since another user may not be able to reach the build directory.
const probeDir = directory();
export const probe = `${probeDir}/probe`;
fs.copyFileSync(`${build}/tests/probe/probe`, probe);

/** The flags that put the probe program on a sandbox's PATH. */
export const withProbe = ['--toolchain', `${probeDir}:/probe`, '--path', '/probe'];

/** Runs a program of the host, which must succeed, and returns its output. */
export function host(argv, options = {}) {
  const result = spawnSync(argv[0], argv.slice(1), { encoding: 'utf8', ...options });
  assert.equal(result.status, 0, `${argv.join(' ')}: ${result.error ?? result.stderr}`);
  return result.stdout.trim();
}

function escape(value) {
  const bytes = Buffer.from(Buffer.isBuffer(value) ? value : String(value)).toString('latin1');
  return bytes.replace(/[^ -[\]-~]/g, (c) => `\\x${c.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

/** `key value` lines: one for each item of an array, and the key alone for `true`. */
export function lines(fields) {
  const line = (key, value) => (value === true ? `${key}\n` : `${key} ${escape(value)}\n`);
  return Object.entries(fields)
    .flatMap(([key, values]) => [values ?? []].flat().map((value) => line(key, value)))
    .join('');
}

/** A step is a shell command, or its keys, with `sh` for a shell command and `put` as an object. */
export function encodeJob(steps, fields = {}) {
  const limits = { 'timeout-ms': 60_000, 'max-output': 64 * MiB, 'max-tree': 1024 * MiB };
  let text = `ranproof-job 1\n${lines({ id: 'test', ...limits, ...fields })}`;
  for (const [index, step] of [steps].flat().entries()) {
    const { sh, put = {}, ...keys } = typeof step === 'string' ? { sh: step } : step;
    const defaults = { 'timeout-ms': 60_000, processes: 512, 'max-output': 8 * MiB };
    text += lines({ step: `s${index}`, tree: 'main', arg: ['sh', '-c', sh], ...defaults, ...keys });
    for (const [name, data] of Object.entries(put)) text += lines({ put: name, data });
  }
  return `${text}end\n`;
}

/** The whole events at the start of `bytes`. */
export function decodeEvents(bytes) {
  const events = [];
  for (let at = 0, end; (end = bytes.indexOf('\n', at)) >= 0; ) {
    const [number, kind, ...words] = bytes.toString('latin1', at, end).split(' ');
    const event = { kind };
    for (const [key, value] of words.map((word) => word.split('='))) {
      event[key] = /^\d+$/.test(value) ? Number(value) : value;
    }
    at = end + 1 + (event.size ? event.size + 1 : 0);
    if (at > bytes.length) break;
    event.data = bytes.subarray(end + 1, end + 1 + (event.size ?? 0));
    assert.equal(Number(number), events.push(event));
  }
  return events;
}

function describeStep(events) {
  const of = (kind) => events.filter((event) => event.kind === kind);
  const stream = (name) =>
    Buffer.concat(of('output').flatMap((event) => (event.stream === name ? [event.data] : [])));
  const files = new Map();
  let file;
  for (const { kind, data, bytes } of events) {
    if (kind === 'file') files.set(String(data), (file = { bytes, data: '' }));
    if (kind === 'file-data') file.data += data;
  }
  const { kind, ending, status, code, data } = events.at(-1);
  assert.equal(kind, 'step-ended');
  return {
    events,
    started: events[0].kind === 'step-started',
    // Such as "exited 0", or "not_started skipped".
    result: [ending, /exited|signaled/.test(ending) ? status : [], code ?? []].flat().join(' '),
    message: String(data),
    bytes: stream('stdout'),
    stdout: String(stream('stdout')),
    stderr: String(stream('stderr')),
    gaps: of('gap'),
    files,
    contacted: of('host-contacted').map((event) => String(event.data)),
    denied: of('host-denied').map((event) => String(event.data)),
  };
}

/** What a whole stream of events says, by step. */
export function describeJob(bytes) {
  const events = decodeEvents(bytes);
  const last = events.at(-1);
  assert.equal(last?.kind, 'job-ended');
  const steps = events
    .filter((event) => event.kind === 'step-ended')
    .map(({ step }) => describeStep(events.filter((event) => event.step === step)));
  const described = events[0].kind === 'job-started' ? String(events[0].data).trim() : '';
  const isolation = Object.fromEntries(described.split('\n').map((line) => line.split(' ')));
  const results = steps.map((step) => step.result);
  return { events, steps, results, isolation, code: last.code, message: String(last.data) };
}

/** Keeps what `stream` gives. `sees` waits until some text is among it. */
export function record(stream) {
  const chunks = [];
  const bytes = () => Buffer.concat(chunks);
  stream.on('data', (chunk) => chunks.push(chunk));
  return { bytes, sees: (text) => until(() => bytes().includes(text), `"${text}"`) };
}

/**
 * Starts a supervisor, through the command `under` if there is one. Where this machine has no
 * cgroup to give, it uses rlimits unless `strict`.
 */
export function start({ flags = [], scratch = directory(), under = [], ...options } = {}) {
  const { program = supervisor, strict = false, ...spawning } = options;
  const argv = [...under, program, '--confine', 'namespaces', '--scratch', scratch, ...flags];
  const child = spawn(argv[0], [...argv.slice(1), ...(strict ? [] : ['--allow-rlimits'])], spawning);
  const [stdout, stderr] = [record(child.stdout), record(child.stderr)];
  const closed = once(child, 'close');
  child.stdin.on('error', (error) => assert.equal(error.code, 'EPIPE'));
  async function finish() {
    const [status] = await closed;
    assert.equal(String(stderr.bytes()), '');
    return { status, bytes: stdout.bytes() };
  }
  async function ended() {
    const { status, bytes } = await finish();
    assert.equal(status, 0);
    return describeJob(bytes);
  }
  return { child, scratch, closed, sees: stdout.sees, finish, ended };
}

/** Runs a job, whose own keys are in `job`, and checks that nothing is left of it. */
export async function run(steps, { job, ...options } = {}) {
  const running = start(options);
  running.child.stdin.end(encodeJob(steps, job));
  const result = await running.ended();
  assert.deepEqual(fs.readdirSync(running.scratch), []);
  return result;
}

export async function runStep(step, options) {
  const { steps, message } = await run(step, options);
  assert.equal(steps.length, 1, message);
  return steps[0];
}

/** The output of a step that must exit 0. */
export async function outputOf(step, options) {
  const { result, stdout, stderr } = await runStep(step, options);
  assert.equal(result, 'exited 0', stdout + stderr);
  return stdout;
}

/** For a user or a user namespace that may be unable to reach the build. */
export function copyOfSupervisor() {
  const program = path.join(directory(), 'ranproof-supervisor');
  fs.copyFileSync(supervisor, program);
  return program;
}

/** For root: the options that run the supervisor as an ordinary user, who has no cgroup. */
export function asUser(id = 54321) {
  const scratch = directory();
  fs.chownSync(scratch, id, id);
  return { program: copyOfSupervisor(), scratch, uid: id, gid: id };
}

/** An HTTP server on loopback that lasts as long as the test `t`, and keeps its requests. */
export async function serve(t, handle, address = '127.0.0.2') {
  const requests = [];
  const server = http.createServer((request, response) => {
    requests.push(request);
    handle(request, response);
  });
  t.after(() => stopServer(server));
  await once(server.listen(0, address), 'listening');
  const { port } = server.address();
  return { port, requests, host: `${address}:${port}`, url: `http://${address}:${port}` };
}

/** The cgroups of the supervisor whose directory in the scratch space is called `name`. */
export function cgroupsOf(name) {
  const own = fs.readFileSync('/proc/self/cgroup', 'utf8').trim().split('\n');
  return own
    .map((line) => line.replace(/\/ranproof-host$/, '').split(':'))
    .map(([, controller, at]) => path.join('/sys/fs/cgroup', controller, at, `ranproof-${name}`))
    .filter((place) => fs.existsSync(place));
}

export const hasCgroup = (await run('true')).isolation.limits !== 'rlimits';
