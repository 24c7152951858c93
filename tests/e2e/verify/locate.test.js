// Where locate.awk puts hunks, under each awk that a sandbox may have.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { needsProgram, root, tempDir } from '../../lib/harness.js';

const env = { PATH: process.env.PATH, LC_ALL: 'C', GIT_DIR: '/dev/null' };
const hunk = (start, ...lines) => `#hunk ${start}\n${lines.join('\n')}\n`;
const NO_NEWLINE = '\\ No newline at end of file';

/** Each is a file, its hunks, and what it becomes or why it does not. */
const cases = {
  'where it says, though it fits elsewhere': ['a\nb\na\n', [hunk(3, '-a', '+x')], 'a\nb\nx\n'],
  'at the only place': ['a\na\na\nb\n', [hunk(1, ' a', '-a', '+x', ' b')], 'a\na\nx\nb\n'],
  'not at one of two that overlap': ['b\na\na\na\n', [hunk(1, '-a', '-a')], 'ambiguous_hunk 1 1\n'],
  'after the hunk before it': ['a\nb\nc\na\n', [hunk(-1, '-b'), hunk(-1, '-a')], 'a\nc\n'],
  'never before that': ['a\nb\n', [hunk(-1, '-b'), hunk(-1, '-a')], 'context_mismatch 1 2\n'],
  "seen within another's lines": ['b\nc\na\nb\nc\n', [hunk(-1, '-b', '-c'), hunk(-1, '-a', '-b', '-c')], 'ambiguous_hunk 1 1\n'],
  'by text, not by value': ['1.0\n1\n01\n', [hunk(-1, '-1')], '1.0\n01\n'],
  'with CRLF if need be': ['a\r\nb\r\n', [hunk(1, '-b', '+x')], 'a\r\nx\r\n'],
  'with LF if it can': ['a\r\nb\na\n', [hunk(1, '-a', '+x')], 'a\r\nb\nx\n'],
  'at the end if it has no newline': ['a\na', [hunk(1, '-a', NO_NEWLINE, '+x')], 'a\nx\n'],
  'an insertion with no place': ['a\n', [hunk(-1, '+x')], 'ambiguous_hunk 1 1\n'],
  'an insertion into nothing': ['', [hunk(-1, '+x')], 'x\n'],
};

const many = Array.from({ length: 250 }, (_, i) => i);
const blocks = (word) => many.map((i) => `{\r\n${word}${i}\r\n},\r\n${i % 7 ? '' : 'a\0b'}\r\n`).join('');
cases['so many that they are joined, around NULs'] = [
  blocks('old'), many.map((i) => hunk(i, ' {', `-old${i}`, `+new${i}`, ' },')), blocks('new')];

function apply(t, [program, ...args], text, hunks) {
  const script = `#file 1 f\ndiff --git a/f b/f\n--- a/f\n+++ b/f\n${hunks.join('')}`;
  const cwd = tempDir(t, { f: text, script });
  const options = { cwd, env, encoding: 'utf8' };
  const { status, stdout, stderr } = spawnSync(program, [...args, '-v', 'dir=.', '-f', `${root}/src/core/verify/locate.awk`, 'script'], options);
  assert.deepEqual([status, stderr], [stdout ? 3 : 0, '']);
  if (status) return stdout;
  execFileSync('git', ['apply', '--unidiff-zero', '--whitespace=nowarn', '00001.1'], options);
  return fs.readFileSync(path.join(cwd, 'f'), 'utf8');
}

for (const awk of [['mawk'], ['gawk'], ['busybox', 'awk']]) {
  test(`${awk[0]} places a hunk`, needsProgram(awk[0]), (t) => {
    for (const [name, [text, hunks, wanted]] of Object.entries(cases)) assert.equal(apply(t, awk, text, hunks), wanted, name);
  });
}
