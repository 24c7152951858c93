// What `ranproof init` writes. tests/slow/projects.test.js runs it with the real toolchains.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { parse } from 'yaml';

import { assertHas, cli, readTree, tempDir } from './harness.js';

const FILE = '.github/ranproof.yml';

const node = (scripts, more) => ({ 'package.json': JSON.stringify({ scripts, ...more }) });
const TESTED = node({ test: 'mocha' });
const installs = (run) => ({ tasks: { install: { run } } });

const cases = {
  npm: [{ ...node({ build: 'tsc', lint: 'eslint', test: 'vitest run' }), 'package-lock.json': '{}', '.nvmrc': 'v22.3.0\n' }, {
    tools: { node: '22' },
    tasks: {
      install: { run: 'npm ci', allow_hosts: ['*'], paths: /\*\*\/package\.json.*package-lock\.json/ },
      test: { run: /^npm run test -- .*junit\.xml$/, needs: ['build'], report: ['junit.xml'], allow_hosts: undefined },
    },
    pull_request: ['build', 'lint', 'test'],
  }],
  'no lock file, and a version by name': [{ ...TESTED, '.nvmrc': 'lts/*' }, { tools: undefined, ...installs('npm install') }],
  'a script of several commands': [node({ test: 'vitest && mocha' }), { tasks: { test: { report: ['junit.xml'] }, 'test:2': { report: 'stdout' } } }],
  'pnpm, by its lock file': [{ ...TESTED, 'pnpm-lock.yaml': "lockfileVersion: '6.0'\n" }, installs(/ pnpm@8\n[^]*pnpm install --frozen-lockfile/)],
  'pnpm, by name': [node({ test: 'a' }, { packageManager: 'pnpm@9.1.0+sha512.ab"; x' }), installs(/ pnpm@9\.1\.0\n/)],
  'a later Yarn': [{ ...TESTED, 'yarn.lock': '__metadata:\n' }, installs(/cli-dist@4\n[^]*yarn install --immutable/)],
  'a Python package': [{
    'pyproject.toml': '[project]\n[project.optional-dependencies]\ndocs = [\n  "a",\n]\n\ntests = []\n[tool.a]\ntest = 1\n',
    '.python-version': '3.12.1\n',
  }, { tools: { python: '3.12' }, ...installs(/pip install -e '\.\[tests\]'\npip install pytest\n$/) }],
  'a dependency group': [{ 'pyproject.toml': '[project]\n[dependency-groups]\ndev = []\n' }, installs(/--group dev -e \.\n/)],
  uv: [{ 'pyproject.toml': '[project]\n', 'uv.lock': '' }, installs(/uv" sync --active --locked\n/)],
  Poetry: [{ 'pyproject.toml': '[tool.poetry]\n', 'poetry.lock': '' }, installs(/poetry" install\n/)],
  "Maven's wrapper": [{ 'pom.xml': '', mvnw: '' }, { tasks: { test: { run: /^sh mvnw .*--offline/ } } }],
  'CMake without tests or downloads': [{ 'CMakeLists.txt': '', Makefile: '' }, { tasks: { install: undefined }, pull_request: ['build'] }],
  'a variable is not a target': [{ Makefile: 'test := a\nall lint:\n' }, { pull_request: ['build', 'lint'] }],
  'several kinds': [{ ...node({ build: 'a' }), 'Cargo.toml': '', 'Cargo.lock': '' }, {
    tasks: { install: { run: 'npm install\ncargo fetch --locked\n' }, test: { needs: ['build:cargo'] } },
    pull_request: ['build', 'build:cargo', 'test'],
  }],
};

for (const [name, [files, expected]] of Object.entries(cases)) {
  test(name, async (t) => {
    const cwd = tempDir(t, files);
    assertHas(await cli(t, ['init'], { cwd }), { status: 0, stdout: /^Wrote .*\n {2}ranproof run --task / });
    assertHas(parse(readTree(cwd)[FILE]), expected);
    assertHas(await cli(t, ['run', '--', 'true'], { cwd }), { status: 0, stderr: '' });
  });
}

test('nothing is overwritten', async (t) => {
  for (const name of [FILE, '.github/ranproof.yaml']) {
    const files = { ...TESTED, [name]: '# mine\n' };
    const dir = tempDir(t, files);
    assertHas(await cli(t, ['init', '--dir', dir]), { status: 125, stderr: /already exists/ });
    assert.deepEqual(readTree(dir), files);
  }
  const cwd = tempDir(t, { ...TESTED, '.github/other': '' });
  fs.symlinkSync('../elsewhere', path.join(cwd, FILE));
  assertHas(await cli(t, ['init'], { cwd }), { status: 125, stderr: /already exists/ });
});

test('finding nothing is said, and writes nothing', async (t) => {
  const unknown = [
    {}, { 'package.json': '{' }, { 'pyproject.toml': '[tool.ruff]\n' },
    node({ test: 'echo "Error: no test specified" && exit 1' }),
  ];
  for (const files of unknown) {
    const cwd = tempDir(t, files);
    assertHas(await cli(t, ['init'], { cwd }), { status: 125, stdout: '', stderr: /found nothing to build or test/ });
    assert.deepEqual(readTree(cwd), files);
  }
  assertHas(await cli(t, ['init', '--dir', path.join(tempDir(t), 'missing')]), { status: 125, stderr: /No such file/ });
});
