// Each test runner gives a result for each test, by the task that `ranproof init` writes for it.
// Every project has a failing test, then a passing one, and stops at the first failure if it can.
// pytest and Maven need packages, so they are in projects.test.js.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { parse, stringify } from 'yaml';

import { assertHas, cli, needsInSandbox, root, tempDir, writeFiles } from '../../lib/harness.js';

const FILE = '.github/ranproof.yml';
const MODULES = '/runners/node_modules';

const manifest = (script, more) => JSON.stringify({ scripts: { test: script }, ...more });
const SPEC = "it('wrong', () => { throw new Error('no'); });\nit('right', () => {});\n";

const runners = {
  mocha: {
    needs: ['node', 'npm'],
    files: { 'package.json': manifest('mocha'), '.mocharc.json': '{"bail": true, "reporter": "dot"}', 'test/a.js': SPEC },
  },
  ava: {
    needs: ['node'],
    files: {
      'package.json': manifest('eslint --no-such-flag && ava', { ava: { failFast: true } }),
      'test.js': "const test = require('ava');\ntest.serial('wrong', (t) => t.fail());\ntest.serial('right', (t) => t.pass());\n",
    },
  },
  tape: {
    needs: ['node'],
    files: {
      'package.json': manifest("tape 'test/*.js' | tap-spec"),
      'test/a.js': "const test = require('tape');\ntest('wrong', async (t) => t.equal(1, 2));\ntest('right', async (t) => t.equal(1, 1));\n",
    },
  },
  Jest: {
    needs: ['node'],
    files: { 'package.json': manifest('jest --bail --runInBand', { jest: { transform: {} } }), 'a.test.js': SPEC },
  },
  Vitest: {
    needs: ['node', 'npm'],
    files: {
      'package.json': manifest('vitest --globals'),
      'vitest.config.mjs': "export default { test: { bail: 1 } };",
      'a.test.js': SPEC,
    },
  },
  'node --test': {
    needs: ['node'],
    files: { 'package.json': manifest('node --test --test-reporter dot a.js'), 'a.js': `const { it } = require('node:test');\n${SPEC}` },
  },
  unittest: {
    needs: ['python3'],
    install: 'mkdir -p ~/venv/bin; cd ~/venv/bin; ln -s /usr/bin/python3 python; echo "PATH=$PWD:$PATH" >activate',
    files: {
      'requirements.txt': '',
      '.github/workflows/ci.yml': 'on: push\njobs: {a: {steps: [{run: python -m unittest discover -f -s tests}]}}\n',
      'tests/test_a.py': 'import unittest\nclass A(unittest.TestCase):\n  def test_1_wrong(self): self.fail()\n  def test_2_right(self): pass\n',
    },
  },
  'go test': {
    needs: ['go'],
    files: {
      'go.mod': 'module app\n\ngo 1.19\n',
      // Vet finds fault with the format, which must not keep the tests from running.
      'app_test.go': 'package app\nimport "testing"\nfunc Test_wrong(t *testing.T) { t.Errorf("%d", "a") }\nfunc Test_right(t *testing.T) {}\n',
    },
  },
  Cargo: {
    needs: ['cargo', 'cc'],
    files: {
      'Cargo.toml': '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n',
      'src/lib.rs': '#[test]\nfn wrong() { panic!() }\n',
      'tests/later.rs': '#[test]\nfn right() {}\n',
      'benches/nightly.rs': '#![feature(test)]\nextern crate test;\n',
    },
  },
  ctest: {
    needs: ['cmake', 'make'],
    files: { 'CMakeLists.txt': 'cmake_minimum_required(VERSION 3.22)\nproject(app NONE)\nenable_testing()\nadd_test(wrong false)\nadd_test(right true)\n' },
  },
  Meson: {
    needs: ['meson', 'ninja'],
    files: { 'meson.build': "project('app')\ntest('wrong', find_program('true'), should_fail: true)\ntest('right', find_program('true'))\n" },
  },
  automake: {
    needs: ['autoreconf', 'automake', 'make'],
    files: {
      'configure.ac': 'AC_INIT([app], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n',
      'Makefile.am': 'LOG_COMPILER = sh\nTESTS = wrong right\n',
      wrong: 'exit 1\n',
      right: 'exit 0\n',
    },
  },
  Minitest: {
    needs: ['bundle', 'rake'],
    // These two gems come with Ruby.
    install: 'mkdir -p ~/bundle/ruby; ln -s /usr/lib/ruby/gems/* ~/bundle/ruby',
    files: {
      Gemfile: "gem 'rake'\ngem 'minitest'\n",
      Rakefile: "require 'rake/testtask'\nRake::TestTask.new\n",
      'test/test_a.rb': "require 'minitest/autorun'\nclass A < Minitest::Test\n  def test_wrong; flunk; end\n  def test_right; pass; end\nend\n",
    },
  },
};

for (const [name, { needs, files, install }] of Object.entries(runners)) {
  test(name, needsInSandbox(...needs), async (t) => {
    const cwd = tempDir(t, files);
    assertHas(await cli(t, ['init'], { cwd }), { status: 0, stderr: '' });

    // The runners are here already, so only the install is replaced.
    const project = parse(fs.readFileSync(path.join(cwd, FILE), 'utf8'));
    project.tasks.install = install ?? `mkdir node_modules; ln -s ${MODULES}/.bin ${MODULES}/* node_modules`;
    writeFiles(cwd, { [FILE]: stringify(project) });
    const env = { RANPROOF_EGRESS: '[]', RANPROOF_SANDBOX_TOOLCHAINS: `${path.join(root, 'tests/node_modules')}:${MODULES}` };
    const { stdout, stderr } = await cli(t, ['run', '--json', '--task', 'test'], { cwd, env });
    assert.equal(stderr, '');

    const { steps } = JSON.parse(stdout);
    assertHas(steps.at(-1), { name: 'test', ending: 'exited', tests: { passed: 1, failed: 1, skipped: 0, failing: /wrong/, complete: true } });
    assert.notEqual(steps.at(-1).exit_code, 0);
  });
}
