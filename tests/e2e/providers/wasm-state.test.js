// state.*: every call, with its errors.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';

import { assertHas, cli, readTree, startService, tempDir } from '../../lib/harness.js';
import { needsEngine, valueOf } from '../../lib/wasm.js';

const TREE = `
  await state.mkdir("/src/deep", { recursive: true });
  await state.writeFile("/a.txt", "One\\ntwo é\\n");
  await state.writeFile("/src/b.js", "one");
  await state.writeFile("/src/deep/c.js", "");
  await state.symlink("../a.txt", "/src/link");
  await state.symlink("loop", "/loop");`;

/** Each call's cases: an expression, and its value on a fresh TREE. */
const CASES = {
  readFile: [
    ['Promise.all(["/a.txt", "a.txt", "/workspace/a.txt", "/../src/./link"].map((path) => state.readFile(path)))', Array(4).fill('One\ntwo é\n')],
    ['Promise.all(["/no", "/a.txt/x", "/src", "/loop", "", 7, "a\\0b", "x".repeat(300), "x/".repeat(2100)].map((path) => code(state.readFile(path))))',
      ['ENOENT', 'ENOENT', 'EISDIR', 'ELOOP', 'EINVAL', 'EINVAL', 'EINVAL', 'ENAMETOOLONG', 'ENAMETOOLONG']],
    ['state.readFile("/no").catch((error) => [error instanceof Error, error.message, error.path])', [true, 'ENOENT: no such path: /no', '/no']],
  ],
  readFileBytes: [
    [`Promise.all([0, 65536, 200001].map(async (length) => {
        const bytes = Uint8Array.from({ length }, (_, i) => i * 7 + (i >> 9));
        await state.writeFile("/" + length, bytes);
        const back = await state.readFileBytes("/" + length);
        return back instanceof Uint8Array && back.join() === bytes.join();
      }))`, [true, true, true]],
    ['Promise.all([code(state.readFileBytes("/no")), code(state.readFileBytes("/"))])', ['ENOENT', 'EISDIR']],
  ],
  stat: [
    ['state.stat("/src/link").then((all) => ({ ...all, inode: all.inode > 0, mtime: Math.abs(all.mtime - Date.now()) < 36e5 }))',
      { name: 'link', inode: true, mode: 0o644, mtime: true, size: 11, isFile: true, isDirectory: false, isSymbolicLink: false }],
    ['state.stat("/").then(({ name, isDirectory }) => [name, isDirectory])', ['', true]],
    ['Promise.all(["/no", "/a.txt/x", "/loop"].map((path) => code(state.stat(path))))', ['ENOENT', 'ENOENT', 'ELOOP']],
  ],
  lstat: [
    ['state.lstat("/loop").then(({ isFile, isSymbolicLink }) => [isFile, isSymbolicLink])', [false, true]],
    ['code(state.lstat("/no"))', 'ENOENT'],
  ],
  exists: [
    ['state.symlink("no", "/dangling"), Promise.all(["/src", "/no", "/a.txt/x", "/dangling"].map((path) => state.exists(path)))', [true, false, false, false]],
    ['code(state.exists("/loop"))', 'ELOOP'],
  ],
  readlink: [
    ['state.readlink("/src/link")', '../a.txt'],
    ['Promise.all([code(state.readlink("/a.txt")), code(state.readlink("/no"))])', ['EINVAL', 'ENOENT']],
  ],
  readdir: [
    ['state.readdir("/workspace")', ['a.txt', 'loop', 'src']],
    ['Array.from({ length: 600 }, (_, i) => state.writeFile("/src/deep/" + "n".repeat(240) + i, "")), new Set(await state.readdir("/src/deep")).size', 601],
    ['Promise.all([code(state.readdir("/a.txt")), code(state.readdir("/no"))])', ['ENOTDIR', 'ENOENT']],
  ],
  find: [
    ['state.find("/src", "*e*")', [{ path: '/src/deep', type: 'dir' }]],
    ['Promise.all(["**/*.js", "*.txt", "src/**", "?.txt", undefined].map(async (glob) => (await state.find("/", glob)).length))', [2, 1, 4, 0, 7]],
    ['Promise.all([code(state.find("/a.txt")), code(state.find("/no"))])', ['ENOTDIR', 'ENOENT']],
  ],
  ls: [
    ['state.ls("/workspace/src/")', ['/workspace/src/b.js', '/workspace/src/deep/c.js', '/workspace/src/link']],
    ['Promise.all([state.ls("/sr"), state.ls("a.txt"), code(state.ls("/loop"))])', [[], ['/a.txt'], 'ELOOP']],
    ['state.writeFile("workspace", ""), (await state.ls("/")).at(-1)', '/workspace/workspace'],
  ],
  grep: [
    ['state.grep("one", "/")', [{ path: '/src/b.js', line: 1, text: 'one' }]],
    ['state.grep("É", "/a.txt", { ignoreCase: true })', [{ path: '/a.txt', line: 2, text: 'two é' }]],
    ['state.writeFile("/big", "a.é\\n".repeat(50000)), [(await state.grep("a.é", "/big")).length, await state.grep("a..", "/big")]', [50000, []]],
    ['Promise.all([code(state.grep("x", "/no")), code(state.grep(/x/, "/"))])', ['ENOENT', 'EINVAL']],
  ],
  writeFile: [
    ['[await state.writeFile("/src/link", new Uint8Array([0, 104, 105, 0]).subarray(1, 3)), await state.readFile("/a.txt")]', [null, 'hi']],
    ['Promise.all([["/no/x", ""], ["/a.txt/x", ""], ["/src", ""], ["/x", 7]].map((both) => code(state.writeFile(...both))))',
      ['ENOENT', 'ENOTDIR', 'EISDIR', 'EINVAL']],
  ],
  mkdir: [
    ['[await state.mkdir("/new"), await state.mkdir("/new", { recursive: true }), (await state.stat("/new")).mode]', [null, null, 0o755]],
    ['Promise.all(["/src", "/no/x", "/a.txt/x"].map((path) => code(state.mkdir(path))))', ['EEXIST', 'ENOENT', 'ENOTDIR']],
    ['Promise.all(["/a.txt", "/a.txt/x/y"].map((path) => code(state.mkdir(path, { recursive: true }))))', ['EEXIST', 'ENOTDIR']],
  ],
  rm: [
    ['[await state.rm("/src", { recursive: true }), await state.rm("/loop"), await state.rm("/no", { force: true }), await state.ls("/")]',
      [null, null, null, ['/a.txt']]],
    ['Promise.all(["/src", "/no", "/", "/workspace", "/src/.."].map((path) => code(state.rm(path))))', ['ENOTEMPTY', 'ENOENT', 'EPERM', 'EPERM', 'EPERM']],
  ],
  chmod: [
    ['[await state.chmod("/src/link", 0o4751), (await state.stat("/a.txt")).mode]', [null, 0o751]],
    ['Promise.all([code(state.chmod("/no", 0)), code(state.chmod("/a.txt", "+x"))])', ['ENOENT', 'EINVAL']],
  ],
  symlink: [
    ['[await state.symlink("/workspace/src", "/one"), await state.symlink("/one/b.js", "/two"), await state.readFile("/two")]', [null, null, 'one']],
    ['Promise.all([["x", "/loop"], ["x", "/no/x"], ["", "/x"]].map((both) => code(state.symlink(...both))))', ['EEXIST', 'ENOENT', 'EINVAL']],
  ],
};

test('each call', needsEngine, async (t) => {
  const service = await startService(t);
  assert.deepEqual(await valueOf(service, 'Object.keys(state)').then((names) => names.sort()), Object.keys(CASES).sort());
  for (const [name, cases] of Object.entries(CASES)) {
    await t.test(name, async () => {
      for (const [expression, expected] of cases) {
        assert.deepEqual(await valueOf(service, `${TREE} return [await (${expression})]`), [expected]);
      }
    });
  }
});

test('a failure that nobody awaits fails the run, and says where', needsEngine, async (t) => {
  const run = await (await startService(t)).run({ js: '1;\nstate.writeFile("/no/x", "");\nreturn "done"' });
  assertHas(run, { exit_code: 1, stdout: '', stderr: 'Error: ENOENT: no such path: /no/x\n    at snippet.js:2\n' });
});

test('no path or link reaches outside, and a FIFO is not waited for', needsEngine, async (t) => {
  const [outside, cwd] = [tempDir(t, { secret: 'kept' }), tempDir(t)];
  fs.symlinkSync(outside, `${cwd}/absolute`);
  fs.symlinkSync(`${'../'.repeat(20)}${outside}`, `${cwd}/relative`);
  execFileSync('mkfifo', [`${cwd}/fifo`]);
  const js = `const code = (promise) => promise.then(() => "no error", (error) => error.code), codes = new Set();
    for (const dir of ["absolute", "relative", "${outside}", "${'../'.repeat(20)}${outside}"]) {
      const file = dir + "/secret";
      for (const attempt of [state.readFile(file), state.writeFile(file, ""), state.chmod(file, 0), state.rm(file),
        state.readdir(dir), state.mkdir(dir + "/x"), state.symlink("x", dir + "/x")].map(code)) codes.add(await attempt);
    }
    return [codes, await state.grep("kept", "/"), await code(state.readFile("fifo")), await code(state.writeFile("fifo", ""))]`;
  assertHas(await cli(t, ['run', '--js', js], { cwd }), { status: 0, stdout: '[["ENOENT"],[],"EINVAL","EINVAL"]\n' });
  assert.deepEqual(readTree(outside), { secret: 'kept' });
});

test('a write past the quota is refused, and keeps what was there', needsEngine, async (t) => {
  const service = await startService(t, { limits: { workspace_size: '1M' } });
  const js = `const big = new Uint8Array(700_000);
    await state.writeFile("/small", "kept");
    for (let i = 0; i < 3; i++) await state.writeFile("/big", big);
    const full = [await code(state.writeFile("/small", big)), await code(state.writeFile("/new", big)), await state.ls("/")];
    let refusal;
    for (let i = 0; (refusal = await code(state.mkdir("/" + i))) === "no error"; i++);
    await state.rm("/big");
    return [...full, refusal, await state.readFile("/small"), await code(state.writeFile("/new", big))]`;
  assert.deepEqual(await valueOf(service, js), ['ENOSPC', 'ENOSPC', ['/big', '/small'], 'ENOSPC', 'kept', 'no error']);
});
