// Verification with real compilers and test runners, and the reports that they write.
import assert from 'node:assert/strict';
import test from 'node:test';

import { assertHas, cli, needsInSandbox, needsProgram, tempDir } from '../../lib/harness.js';
import { assertVerdicts, diff, project, verify, verifyChanges } from '../../lib/verify.js';

async function testsOf(t, files) {
  const { stdout } = await cli(t, ['run', '--json', '--dir', tempDir(t, files), '--task', 'test']);
  return JSON.parse(stdout).steps.at(-1).tests;
}

/** The verdicts on a suite of three tests: one passes, one fails and one is skipped. */
async function checkSuite(t, files, { source, suite, skip, remove, names: [adds, halves] }) {
  const edit = (name, from, to) => ({ [name]: files[name].replace(from, to) });
  assert.deepEqual(await testsOf(t, files), { passed: 1, failed: 1, skipped: 1, failing: [halves], complete: true });
  const run = await verifyChanges(t, files, {
    right: edit(source, '/ 3', '/ 2.0'),
    swaps: { [source]: files[source].replace('/ 3', '/ 2.0').replace('a + b', 'a + -b') },
    skips: edit(suite, ...skip),
    removes: edit(suite, remove, ''),
  });
  assertVerdicts(run, { right: 'fixes', swaps: 'breaks', skips: 'inconclusive', removes: 'inconclusive' });
  assertHas(run.of.right, { warnings: [], tests: { fixed: [halves] } });
  assertHas(run.of.swaps.tests, { fixed: [halves], broken: [adds] });
  for (const id of ['skips', 'removes']) assertHas(run.of[id].tests, { fixed: [], missing: [halves] });
  return run;
}

const python = {
  ...project({ test: { run: 'pytest-3 -q --junitxml=out/report.xml', report: 'out/*.xml' } }),
  'calc.py': 'def add(a, b): return a + b\ndef half(a): return a / 3\n',
  'test_calc.py': `import calc, pytest
def test_adds(): assert calc.add(1, 2) == 3
def test_halves(): assert calc.half(4) == 2
@pytest.mark.skip
def test_later(): pass
`,
};

test('pytest', needsProgram('pytest-3'), async (t) => {
  const run = await checkSuite(t, python, {
    source: 'calc.py',
    suite: 'test_calc.py',
    skip: ['def test_halves', '@pytest.mark.xfail\ndef test_halves'],
    remove: /def test_halves.*\n/,
    names: ['test_calc::test_adds', 'test_calc::test_halves'],
  });
  assert.deepEqual(run.of.skips.warnings, ['touches_tests']);
});

test('a file that pytest could not load is fixed only by tests that pass', needsProgram('pytest-3'), async (t) => {
  const run = await verifyChanges(t, { ...python, 'calc.py': 'def (\n', 'test_other.py': 'def test_a(): pass\n' }, {
    right: { 'calc.py': python['calc.py'].replace('/ 3', '/ 2') },
    removes: { 'test_calc.py': null },
    empties: { 'test_calc.py': '\n' },
    replaces: { 'test_calc.py': null, 'test_calc/test_b.py': 'def test_b(): pass\n' },
  });
  assertVerdicts(run, { right: 'fixes', removes: 'inconclusive', empties: 'inconclusive', replaces: 'inconclusive' });
});

for (const reporter of ['junit', 'tap']) {
  test(`node --test, as ${reporter}`, async (t) => {
    const run = `node --test --test-reporter=${reporter} --test-reporter-destination=report`;
    const files = {
      ...project({ test: { run, report: 'report' } }),
      'calc.mjs': 'export const add = (a, b) => a + b;\nexport const half = (a) => a / 3;\n',
      'calc.test.mjs': `import assert from 'node:assert';
import { describe, it } from 'node:test';
import { add, half } from './calc.mjs';
describe('calc', () => {
  it('adds #1', () => assert.equal(add(1, 2), 3));
  it('halves', () => assert.equal(half(4), 2, '\\x1b[31m<no>\\nok 9 - forged'));
  it.skip('later', () => {});
});
`,
    };
    await checkSuite(t, files, {
      source: 'calc.mjs',
      suite: 'calc.test.mjs',
      skip: ["it('halves'", "it.todo('halves'"],
      remove: /it\('halves.*/,
      names: ['calc > adds #1', 'calc > halves'],
    });
    const right = { 'calc.mjs': files['calc.mjs'].replace('/ 3', '/ 2') };
    assertVerdicts(await verifyChanges(t, { ...files, 'calc.mjs': '(\n' }, { right }), { right: 'fixes' });
  });

  test(`a file that node --test could not load is not fixed by losing it, as ${reporter}`, async (t) => {
    const run = `node --test --test-reporter=${reporter} --test-reporter-destination=report`;
    const passing = (name) => `require('node:test')('${name}', () => {});\n`;
    const files = {
      ...project({ test: { run, report: 'report' } }),
      'a.test.js': `require('./absent');\n${passing('a')}`,
      'b.test.js': passing('b'),
    };
    const adds = { 'b.test.js': passing('b') + passing('other') };
    const moves = 'diff --git a/a.test.js b/a.off\nrename from a.test.js\nrename to a.off\n';
    assertVerdicts(await verify(t, tempDir(t, files), {
      deletes: diff(t, files, { ...adds, 'a.test.js': null }),
      renames: moves + diff(t, files, adds),
      empties: diff(t, files, { 'a.test.js': '// Later.\n' }),
      mends: diff(t, files, { 'a.test.js': passing('a') }),
    }), { deletes: 'inconclusive', renames: 'inconclusive', empties: 'inconclusive', mends: 'fixes' });
  });
}

test('ctest', needsProgram('ctest'), async (t) => {
  await checkSuite(t, {
    ...project({
      build: 'gcc -o calc calc.c && cmake -B out',
      test: { run: 'ctest --test-dir out --output-junit report.xml', needs: ['build'], report: '**/report.xml' },
    }),
    'calc.c': 'int main(int a, char **v) { int b = 2; return a == 1 ? a + b != 3 : a / 3 != 1; }\n',
    'CMakeLists.txt': `cmake_minimum_required(VERSION 3.21)
project(calc NONE)
enable_testing()
add_test(adds ../calc)
add_test(halves ../calc half)
add_test(later false)
set_tests_properties(later PROPERTIES DISABLED ON)
`,
  }, {
    source: 'calc.c',
    suite: 'CMakeLists.txt',
    skip: ['(later PROP', '(later halves PROP'],
    remove: /add_test\(halves.*/,
    names: ['adds', 'halves'],
  });
});

test('a TypeScript package that install builds is built again', needsProgram('tsc'), async (t) => {
  const files = {
    ...project({
      install: '[ -d dist ] || tsc --outDir dist --lib es5 --skipLibCheck half.ts',
      test: `node -e 'process.exit(require("./dist/half").half(4) - 2 ? 1 : 0)'`,
    }),
    'half.ts': 'export const half = (a: number) => a / 2;\n',
  };
  const wrong = { 'half.ts': files['half.ts'].replace('/ 2', '/ 20') };
  assertVerdicts(await verifyChanges(t, files, { wrong }), { wrong: 'breaks' });
});

test('bytecode does not outlive an edit of the same size in the same second', needsProgram('python3'), async (t) => {
  // The install starts as a second does, and dates the source from that second.
  const start = 'python3 -c "import time; time.sleep(1 - time.time() % 1 + 0.02)"';
  const files = {
    ...project({
      install: { run: `${start}; touch value.py; python3 -c "import value"; ls __pycache__/*`, paths: ['lock'] },
      test: 'python3 -c "import value; assert value.n == 1"',
    }),
    'value.py': 'n = 1\n',
  };
  assertVerdicts(await verifyChanges(t, files, { wrong: { 'value.py': 'n = 2\n' } }), { wrong: 'breaks' });
});

test("a Python doctest's failure is its example, and not the text before it", needsProgram('pytest-3'), async (t) => {
  const calc = `def half(a):\n    """\n${'    Halves.\n'.repeat(12)}    >>> half(4)\n    2\n    """\n    return a // 2\n`;
  const files = { ...project({ test: { run: 'pytest-3 --doctest-modules --junitxml=r.xml', report: 'r.xml' } }), 'calc.py': calc };
  const run = await verifyChanges(t, files, { wrong: { 'calc.py': calc.replace('// 2', '// 3') } });
  assertHas(run.of.wrong.failures[0], { path: 'calc.py', line: 15, message: '>>> half(4)\nExpected:\n    2\nGot:\n    1' });
});

test("a Rust doc-test's failure is at its own line", needsInSandbox('cargo', 'rustdoc', 'cc'), async (t) => {
  const documented = (name, body) => `/// \`\`\`\n/// assert_eq!(app::${name}(), 2);\n/// \`\`\`\npub fn ${name}() -> i32 { ${body} }\n`;
  const library = (first, second) => ({ 'src/lib.rs': `${'\n'.repeat(20)}${documented('first', first)}${documented('second', second)}` });
  const run = await verifyChanges(t, {
    ...project({ test: { run: 'cargo test --doc --offline --no-fail-fast 2>&1', report: 'stdout' } }),
    'Cargo.toml': '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n',
    ...library(0, 0),
  }, { wrong: library(1, 0), one: library(2, 'panic!("later")') });
  assertVerdicts(run, { wrong: 'still_fails', one: 'fixes' });
  assertHas(run.of.wrong.failures[0], { path: 'src/lib.rs', line: 21, message: /left: `?1/ });
});
