// How long a patch of many hunks takes to apply, beside `git apply`, which takes the nearest match.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import path from 'node:path';

import { build, tempDir, withCleanup } from '../tests/lib/harness.js';
import { median, report } from './measure.js';
import { seeded } from './verify-cases.js';

const GIT_TIMEOUT_MS = 20_000;
const SHIFT = 7;

const numbers = (hunks, each = 10) => Array.from({ length: hunks * each }, (_, i) => `${i}`);
const lockFile = (hunks) => numbers(hunks).map((i) => (i % 10 === 2 ? `  "name": "p${i}",` : ['  {', '  },'][i % 2]));

/** No line is rare, so only a hunk's lines together tell where it belongs. */
function twoKindsOfLine(hunks) {
  const random = seeded(1);
  return numbers(hunks, 50).map(() => ['{', '},'][random(2)]);
}

/** A hunk for each equal part of `lines`, which changes the second of the `size` lines that it starts with. */
function makeCase({ hunks, make = numbers, size = 3, end = '\n', numbered = true, shift = SHIFT }) {
  const lines = make(hunks);
  const changed = [...lines];
  const parts = Array.from({ length: hunks }, (_, hunk) => {
    const at = hunk * (lines.length / hunks);
    const [first, second, ...rest] = lines.slice(at, at + size);
    changed[at + 1] = 'x';
    const header = numbered ? `@@ -${at + 2},${size} +${at + 2},${size} @@` : '@@ @@';
    return [header, ` ${first}`, `-${second}`, '+x', ...rest.map((line) => ` ${line}`), ''].join('\n');
  });
  const text = (all) => [...Array(1 + shift).fill('padding'), ...all, ''].join(end);
  return { 'tree/file': text(lines), 'tree/wanted': text(changed), patch: `--- a/file\n+++ b/file\n${parts.join('')}` };
}

function timed(program, args, options) {
  const began = performance.now();
  return { ...spawnSync(program, args, { encoding: 'utf8', ...options }), ms: performance.now() - began };
}

/** The whole verification, sandbox included, whose task checks every byte of the result. */
function timeOurs(t, cwd) {
  const env = { PATH: process.env.PATH, HOME: tempDir(t) };
  const args = ['verify', '--json', '--dir', 'tree', '--patch', 'patch', '--', 'cmp', 'file', 'wanted'];
  return median(Array.from({ length: 3 }, () => {
    const { stdout, stderr, ms } = timed(path.join(build, 'ranproof'), args, { cwd, env });
    assert.equal(JSON.parse(stdout).verdicts[0].verdict, 'fixes', stdout + stderr);
    return ms;
  }));
}

function timeGit(cwd) {
  const env = { PATH: process.env.PATH, GIT_DIR: '/dev/null' };
  const { status, signal, ms } = timed('git', ['apply', '../patch'], { cwd: `${cwd}/tree`, env, timeout: GIT_TIMEOUT_MS });
  if (signal) return `over ${GIT_TIMEOUT_MS / 1000} s`;
  return status ? 'refuses it' : `${Math.round(ms)} ms`;
}

const cases = [
  ['3,000 hunks, in place', { hunks: 3000, shift: 0 }],
  [`3,000 hunks, ${SHIFT} lines off`, { hunks: 3000 }],
  ['  in a lock file', { hunks: 3000, make: lockFile }],
  ['  in a file with CRLF', { hunks: 3000, end: '\r\n' }],
  ['  with no line numbers', { hunks: 3000, numbered: false }],
  ['3,000 hunks of 48 lines, in a file of two kinds of line', { hunks: 3000, make: twoKindsOfLine, size: 48 }],
  [`100,000 hunks, ${SHIFT} lines off`, { hunks: 100_000, make: (hunks) => numbers(hunks, 4).map((i) => Number(i).toString(36)) }],
];

await withCleanup((t) => report(cases.flatMap(([name, shape]) => {
  const cwd = tempDir(t, makeCase(shape));
  const ms = timeOurs(t, cwd);
  const target = shape.hunks === 3000 ? ['2 s', ms < 2000] : [];
  return [[name, `${Math.round(ms)} ms`, ...target], ['    git apply', timeGit(cwd)]];
})));
