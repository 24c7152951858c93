// The tests must run the fix as it was sent: not an old build of it, nor what a task made of it.
import assert from 'node:assert/strict';
import test from 'node:test';

import { assertHas, needsInSandbox } from '../../lib/harness.js';
import { assertVerdicts, attempts, diff, gitDir, project, verify, verifyChanges } from '../../lib/verify.js';

const installs = (run, ...fixes) => fixes.map((fix) => attempts(run, fix, 'install').length);

/** A project whose install claims to read only `lock`, and whose test reads what that made. */
const built = (run) => ({
  ...project({ install: { run, paths: ['lock'] }, test: '! grep -rq bad dist' }),
  lock: '1\n',
  'src/a.txt': 'good\n',
});

test('an install that builds or links the code is not shared, whatever its paths say', async (t) => {
  for (const install of ['cp -r src dist', 'mkdir dist; ln src/* dist']) {
    const run = await verifyChanges(t, built(install), { wrong: { 'src/a.txt': 'bad\n' }, right: { 'src/a.txt': 'fine\n' } });
    assertVerdicts(run, { wrong: 'breaks', right: 'passes' });
    assert.deepEqual(installs(run, 'wrong', 'right'), [1, 1]);
    assertHas(run.steps[run.step], { fix: 'wrong', name: 'test' });
  }
});

test('an install is not shared because an earlier build left it nothing to do', needsInSandbox('make'), async (t) => {
  const files = { ...built('make'), Makefile: 'dist/a.txt: src/a.txt\n\tcp $< $@\n', 'dist/a.txt': 'good\n' };
  assertVerdicts(await verifyChanges(t, files, { wrong: { 'src/a.txt': 'bad\n' } }), { wrong: 'breaks' });
});

test('a fix that adds or deletes a file has its own install, which may list the directory', async (t) => {
  const files = { ...built('mkdir dist; ls src >dist/names'), 'src/b.txt': 'x\n' };
  const run = await verifyChanges(t, files, { edits: { 'src/a.txt': 'x\n' }, adds: { 'src/bad.c': 'x\n' }, deletes: { 'src/b.txt': null } });
  assertVerdicts(run, { edits: 'passes', adds: 'breaks', deletes: 'passes' });
  assert.deepEqual(installs(run, 'edits', 'adds', 'deletes'), [0, 1, 1]);
});

test('a fix can mend or break an install that builds it, and no task follows a failed one', async (t) => {
  const files = built('grep -q good src/a.txt; cp -r src dist');
  const broken = await verifyChanges(t, files, { a: { 'src/a.txt': 'poor\n' } });
  assertHas(broken.of.a, { verdict: 'breaks', tests: { broken: ['install'] } });
  assert.deepEqual([installs(broken, 'a'), attempts(broken, 'a', 'test')], [[2], []]);
  const mended = await verifyChanges(t, { ...files, 'src/a.txt': 'poor\n' }, { a: { 'src/a.txt': 'good\n' } });
  assertHas(mended.of.a, { verdict: 'fixes', tests: { fixed: ['install'] } });
  assert.deepEqual(installs(mended, null, 'a'), [2, 2]);
});

const tidied = (tasks) => ({ ...project(tasks), 'a b.txt': 'good\n', other: 'x\n' });
const tasks = { tidy: 'sed -i s/bad/good/ a*.txt', test: 'grep -q good a*.txt' };

test('a task that rewrites the fix before another runs allows no good verdict', async (t) => {
  const run = await verifyChanges(t, tidied(tasks), {
    hidden: { 'a b.txt': 'bad\n' }, kept: { 'a b.txt': 'good too\n' }, fails: { 'a b.txt': 'poor\n' },
  });
  assertVerdicts(run, { hidden: 'inconclusive', kept: 'passes', fails: 'breaks' });
  assertHas(run.of, {
    hidden: { warnings: ['task_changed_files'], reason: { code: 'task_changed_files', message: /^'tidy' rewrote 'a b\.txt'/ } },
    kept: { warnings: [] },
  });
  for (const first of [{ install: 'echo y >other' }, { install: { run: 'echo y >other', paths: ['lock'] } }, { remove: 'rm other' }]) {
    const { of } = await verifyChanges(t, tidied({ ...first, test: 'true' }), { a: { other: 'z\n' } });
    assertHas(of.a, { verdict: 'inconclusive', warnings: ['task_changed_files'] });
  }
});

test('a rewrite by the last task, or of another tracked file, is only a warning', async (t) => {
  const fix = { 'a b.txt': 'good, not bad\n' };
  const warned = { verdict: 'passes', warnings: ['task_changed_files'] };
  assertHas((await verifyChanges(t, tidied({ test: tasks.test, tidy: tasks.tidy }), { fix })).of.fix, warned);
  const files = tidied({ update: 'echo longer >other', test: tasks.test });
  assertHas((await verify(t, gitDir(t, files), { fix: diff(t, files, fix) })).of.fix, warned);
});
