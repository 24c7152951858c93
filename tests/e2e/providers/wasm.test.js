// The `wasm` provider: the language, the limits, and what it refuses.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import {
  SYSTEM_PATH, assertHas, build, cli, copyOfCli, descendants, isAlive, readProc, readTree, start, startCli,
  startService, tempDir, unless, until, which,
} from '../../lib/harness.js';
import { needsEngine, valueOf } from '../../lib/wasm.js';

const SPIN = 'console.log("spinning"); for (;;);';

async function startSpinning(service) {
  const run = await service.submit({ js: SPIN });
  return service.watch(run, ({ stdout }) => stdout === 'spinning\n');
}

test('what a snippet prints and returns', needsEngine, async (t) => {
  const service = await startService(t);
  for (const [js, stdout] of [
    ['', ''],
    ['return 6 * 7', '42\n'],
    ['const a = await Promise.resolve(20);\na + 1 // the last expression', '21\n'],
    ['return "plain\\0text"', 'plain\0text\n'],
    ['return null', ''],
    ['return { a: [1n, new Set([2]), new Uint8Array([3])] }', '{"a":["1",[2],[3]]}\n'],
    ['async () => { return "called" };', 'called\n'],
    ['```js\nreturn "fenced"\n```\n', 'fenced\n'],
    ['const state = 1, console = 2; state + console', '3\n'],
    ['console.log("a", 1, { b: null }, undefined); console.warn("w"); console.error("e"); return 0',
      'a 1 {"b":null} undefined\n[warn] w\n[error] e\n0\n'],
    ['const loop = {}; loop.loop = loop; console.log(loop)', '[object Object]\n'],
    ['setTimeout(console.log, 200, "c"); clearTimeout(setTimeout(console.log, 0, "x")); ' +
      'queueMicrotask(() => console.log("a")); setTimeout(console.log, 0, "b")', 'a\nb\nc\n'],
    ['let n = 0; await new Promise((done) => { const id = setInterval(() => ++n === 3 && done(clearInterval(+id))) }); n', '3\n'],
    ['const failing = Promise.reject(1); await null; return failing.catch(() => "handled")', 'handled\n'],
    ['[2.5, -2.5, -0.5, 3.5].map((x) => [Math.floor(x), Math.ceil(x), Math.round(x), Uint8ClampedArray.of(x)[0]]).join(" ")',
      '2,3,3,2 -3,-2,-2,0 -1,0,0,0 3,4,4,4\n'],
    ['const f = (n) => n && 1 + f(n - 1); f(1000)', '1000\n'],
  ]) {
    assertHas(await service.run({ js }), { ending: 'exited', exit_code: 0, stdout, stderr: '' }, `${js}: `);
  }
  assertHas(await service.run({ js: '1' }), { provider: 'wasm', isolation: { sandbox: 'wasm', seccomp: true } });
});

test('every way to fail is stderr and exit 1', needsEngine, async (t) => {
  const service = await startService(t);
  for (const [js, stderr, stdout = ''] of [
    ['console.log("kept");\nfunction f() { throw new TypeError("boom") }\nf()',
      'TypeError: boom\n    at f (snippet.js:2)\n    at snippet.js:3\n', 'kept\n'],
    ['throw { why: 1 }', '{"why":1}\n'],
    ['1;\n2;\nlet = = 3', /^SyntaxError: .*\n {4}at snippet.js:3\n$/],
    ['if (0) return;\nfoo(;\n3', /^SyntaxError: .*\n {4}at snippet.js:2\n$/],
    ['return 1;\nif (1) {', /^SyntaxError: .*\n {4}at snippet.js:2\n$/],
    ['```js\n)\n```', /snippet.js:2\n$/],
    ['const f = () => f() + 1; f()', /^RangeError: Maximum call stack/],
    ['JSON.parse("[".repeat(1e6))', /^(Range|Syntax|Internal)Error/],
    ['let a = []; for (let i = 0; i < 1e5; i++) a = [a]; a.flat(Infinity)', /^(Range|Internal)Error/],
    ['setTimeout(() => { throw new Error("late") }); return "early"', /^Error: late/],
    ['Promise.reject(new Error("unheard")); return 1', /^Error: unheard/],
    ['await new Promise(() => {})', /nothing is left to settle/],
    ['throw new (class extends Error { toString() { throw 1 } })', ''],
  ]) {
    assertHas(await service.run({ js }), { ending: 'exited', exit_code: 1, stdout, stderr }, `${js}: `);
  }
});

test('TextEncoder and TextDecoder agree with Node', needsEngine, async (t) => {
  function exercise() {
    const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];
    const bytes = encoder.encode('\ufeffé€😀\ud800');
    const long = '€😀'.repeat(30_000);
    const thrown = (action) => {
      try {
        return action();
      } catch (error) {
        return error.name;
      }
    };
    return [
      [...bytes], decoder.decode(bytes.buffer), decoder.decode(bytes.subarray(5, 10)),
      [...bytes].map((byte) => decoder.decode(Uint8Array.of(byte), { stream: true })).join('') + decoder.decode(),
      decoder.decode(Uint8Array.of(0xff, 0xed, 0xa0, 0x80, 0, 0xe2)), decoder.decode(encoder.encode(long)) === long,
      encoder.encodeInto('a€😀', new Uint8Array(6)), thrown(() => new TextDecoder('no such')),
      [bytes, Uint8Array.of(0xf0, 0x9f, 0x98)].map((each) => thrown(() => new TextDecoder('utf8', { fatal: true }).decode(each))),
    ];
  }
  assert.deepEqual(await valueOf(await startService(t), `return (${exercise})()`), JSON.parse(JSON.stringify(exercise())));
});

test('nothing is carried over from one run to the next', needsEngine, async (t) => {
  const service = await startService(t, { sandbox: { pool: 1 } });
  const js = `const found = [typeof left, typeof [].left, await state.readdir("/")];
    globalThis.left = Array.prototype.left = 1; await state.writeFile("/left", ""); return [found, Math.random()]`;
  const results = [];
  for (let i = 0; i < 4; i++) results.push(await valueOf(service, js));
  for (const [found, random] of results) assert.deepEqual([found, random >= 0 && random < 1], [['undefined', 'undefined', []], true]);
  assert.equal(new Set(results.map(([, random]) => random)).size, results.length);
  assertHas(await service.run({ command: ['echo', 'still warm'] }), { stdout: 'still warm\n' });
});

test('there is no network, and the guest holds only its socket', needsEngine, async (t) => {
  const service = await startService(t);
  const names = ['fetch', 'XMLHttpRequest', 'WebSocket', 'require', 'process', 'os', 'std', 'WebAssembly'];
  assert.deepEqual(await valueOf(service, `return ${JSON.stringify(names)}.filter((name) => name in globalThis)`), []);
  for (const name of ['node:net', 'qjs:os', 'os']) {
    assertHas(await service.run({ js: `await import("${name}")` }), { exit_code: 1, stderr: /could not load module/ });
  }

  const { child, output, done } = startCli(t, ['run', '--js', SPIN], { cwd: tempDir(t) });
  await until(() => output().stdout, 'the snippet to start');
  const [driver, guest] = descendants(child.pid);
  const filtersOf = (pid) => Number(readProc(pid, 'status').match(/^Seccomp_filters:\s*(\d+)/m)[1]);
  assert.equal(filtersOf(guest), filtersOf(driver) + 1);
  if (process.getuid() === 0) assert.deepEqual(fs.readdirSync(`/proc/${guest}/fd`), ['0']);
  process.kill(guest, 'SIGKILL');
  assertHas(await done, { status: 125, stderr: /outcome is unknown/ });
});

test('a limit ends only that run', needsEngine, async (t) => {
  const service = await startService(t);
  const bystander = await startSpinning(service);
  const memory_bytes = 32 << 20;
  for (const [request, ending] of [
    [{ js: 'for (;;);', timeout_ms: 100 }, 'timed_out'],
    [{ js: '/(a+)+b/.test("a".repeat(99))', timeout_ms: 100 }, 'timed_out'],
    [{ js: 'setInterval(() => {}, 1e12)', timeout_ms: 100 }, 'timed_out'],
    [{ js: 'for (;;) await state.exists("/")', timeout_ms: 100 }, 'timed_out'],
    [{ js: 'const all = []; for (;;) all.push("x".repeat(1e5))', memory_bytes }, 'out_of_memory'],
    [{ js: 'try { new ArrayBuffer(1e9) } catch {} return "coped"', memory_bytes }, 'out_of_memory'],
  ]) {
    assertHas(await service.run(request), { ending, exit_code: null, stdout: '', reason: { code: ending } }, `${request.js}: `);
  }
  assertHas(await service.run({ js: 'throw new InternalError("out of memory")' }), { ending: 'exited', exit_code: 1 });
  assertHas(await service.run({ js: 'new Uint8Array(16 << 20).length', memory_bytes }), { stdout: '16777216\n' });

  const flood = await service.run({ js: 'console.log("head" + "x".repeat(1e6)); "tail"', max_output_bytes: 1000 });
  assertHas(flood, { exit_code: 0, truncated: true, stdout_bytes: 1_000_010, stdout: /^headx+\n.*\nx+\ntail\n$/ });

  const { json } = await service.call('POST', `/v1/runs/${bystander.id}/cancel?wait=60`);
  assertHas(json, { ending: 'cancelled', stdout: 'spinning\n' });
});

test('a runner that stops takes its snippets with it', needsEngine, async (t) => {
  const service = await startService(t);
  await startSpinning(service);
  const family = descendants(service.pid);
  await service.stop('SIGKILL');
  await until(() => !family.some(isAlive), 'every process to end');
});

test('requests that make no sense are refused', async (t) => {
  const service = await startService(t);
  for (const [request, message] of [
    [{ js: '1', provider: 'namespace' }, /only on the provider 'wasm'/],
    [{ command: ['true'], provider: 'wasm' }, /runs only 'js'/],
    [{ js: '1', command: ['true'] }, /give one of/],
    [{ js: '1', repo: 'owner/project' }, /make a workspace/],
    [{ js: '1', allow_hosts: ['localhost'] }, /cannot have/],
    [{ js: 1 }, /must be a string/],
  ]) {
    assertHas(await service.call('POST', '/v1/runs', request), { status: 400, json: { code: 'invalid_request', detail: message } });
  }
  const token = await service.createToken('tasks');
  assertHas(await service.call('POST', '/v1/runs', { js: '1' }, { token }), { status: 403, json: { detail: /'js' takes/ } });
  assertHas(await cli(t, ['run', '--js', '1', '--', 'true']), { status: 125, stderr: /in place of/ });
});

test('the command line', needsEngine, async (t) => {
  const [cwd, cache] = [tempDir(t, { 'a.txt': 'one', 'src/b.txt': 'two' }), tempDir(t)];
  const run = (js, ...flags) => cli(t, ['run', '--js', js, ...flags], { cwd, env: { XDG_CACHE_HOME: cache } });
  assertHas(await run('1 + 1'), { status: 0, stdout: '2\n', stderr: '' });
  assert.deepEqual(fs.readdirSync(`${cache}/ranproof`), [], 'nothing is copied until state is used');
  assertHas(await run('throw "no"'), { status: 1, stdout: '', stderr: 'no\n' });
  assertHas(await run('for (;;);', '--timeout', '100ms'), { status: 124 });
  assertHas(await run('new ArrayBuffer(1e8)', '--memory', '16M'), { status: 137, stderr: /more than 16 MiB/ });
  assertHas(JSON.parse((await run('1', '--json')).stdout), { provider: 'wasm', stdout: '1\n' });

  const edit = 'await state.writeFile("a.txt", await state.readFile("src/b.txt")); await state.rm("src", { recursive: true });';
  assertHas(await run(`${edit} state.readFile("a.txt")`), { status: 0, stdout: 'two\n' });
  assert.deepEqual(readTree(cwd), { 'a.txt': 'one', 'src/b.txt': 'two' });
  await until(() => fs.readdirSync(`${cache}/ranproof/snippets`).length === 0, 'the copy to be removed');
});

test('it needs no namespaces', { skip: needsEngine.skip || unless(which('unshare'), 'no unshare') }, async (t) => {
  const dir = tempDir(t, { 'config.yml': 'listen: 127.0.0.1:0\ndata_dir: data\n' });
  // In a user namespace of the test's own, where one more is allowed and that is used up.
  const forbid = 'echo 1 > /proc/sys/user/max_user_namespaces; exec unshare --map-user=7 --map-group=7 "$@"';
  const config = ['--config', `${dir}/config.yml`];
  const service = start('unshare', ['-Ur', 'sh', '-c', forbid, 'sh', copyOfCli(t), 'serve', ...config],
    { env: { PATH: SYSTEM_PATH } });
  try {
    const [, url] = await until(() => service.output().stderr.match(/"url":\s*"([^"]+)"/), 'the service to listen');
    const token = (await cli(t, ['token', 'create', '--name', 'a', '--scope', 'exec', ...config])).stdout.trim();
    const post = (request) => fetch(`${url}/v1/runs?wait=60`, {
      method: 'POST', headers: { authorization: `Bearer ${token}`, connection: 'close' }, body: JSON.stringify(request),
    }).then((reply) => reply.json());
    assertHas(await post({ command: ['true'] }), { reason: { code: 'no_namespaces' } });
    assertHas(await post({ js: 'await state.writeFile("a", "b"); state.readFile("a")' }), { exit_code: 0, stdout: 'b\n' });
  } finally {
    service.child.kill();
    await service.done;
  }
});

test('a build without QuickJS refuses, with the remedy', async (t) => {
  // The programs look for each other in their own directory.
  const dir = tempDir(t);
  const program = path.join(dir, 'ranproof');
  fs.copyFileSync(path.join(build, 'tests/ranproof-without-quickjs'), program);
  for (const name of ['ranproof-service', 'ranproof-supervisor']) fs.copyFileSync(path.join(build, name), path.join(dir, name));

  assertHas(await cli(t, ['run', '--js', '1'], { program, cwd: tempDir(t) }), { status: 125, stderr: /run scripts\/build/ });
  const service = await startService(t, { program });
  assertHas(await service.run({ js: '1' }), { ending: 'not_started', reason: { code: 'no_wasm' } });
});
