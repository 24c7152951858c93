// Small projects install, build and test with the real toolchains, by the tasks that `ranproof init`
// writes for them. Every package client is pointed at a server of the test's own.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';

import { assertHas, cli, needsInSandbox, readTree, root, tempDir } from '../../lib/harness.js';
import { startPackages } from '../../lib/package-server.js';

const DEBIAN_PLUGINS = '/usr/share/maven-repo/org/apache/maven/plugins';

const NODE_FILES = {
  'build.js': "require('fs').writeFileSync('built.json', String(require('dep')));",
  'a.test.js': "require('node:test')('answer', () => require('assert').equal(require('./built.json'), 42));",
};
const NODE_MANIFEST = {
  name: 'app',
  version: '1.0.0',
  dependencies: { dep: '1.0.0' },
  scripts: { build: 'node build.js', test: 'node --test a.test.js' },
};

const publishToNpm = (packages) => packages.npm({ name: 'dep', version: '1.0.0' }, { 'index.js': 'module.exports = 42;' });

function mavenPlugin(name) {
  const versions = fs.readdirSync(`${DEBIAN_PLUGINS}/${name}`);
  const real = versions.find((version) => fs.existsSync(`${DEBIAN_PLUGINS}/${name}/${version}/${name}-${version}.jar`));
  return `<plugin><artifactId>${name}</artifactId><version>${real}</version></plugin>`;
}

/**
 * `publish` fills the server, and what it returns goes to `files`. `url` is where the client is
 * pointed. `says` is in the test's output. With `fails`, there is a failing test beside the passing one.
 */
const projects = {
  npm: {
    needs: ['node', 'npm'],
    publish: publishToNpm,
    files: (url, { integrity }) => ({
      ...NODE_FILES,
      '.npmrc': `registry=${url}\n`,
      'package.json': JSON.stringify(NODE_MANIFEST),
      'package-lock.json': JSON.stringify({
        lockfileVersion: 3,
        packages: { '': NODE_MANIFEST, 'node_modules/dep': { version: '1.0.0', resolved: `${url}/dep.tgz`, integrity } },
      }),
    }),
    says: /pass 1/,
  },

  yarn: {
    needs: ['node', 'npm'],
    publish(packages) {
      const yarn = readTree(`${root}/tests/node_modules/yarn`);
      packages.npm(JSON.parse(yarn['package.json']), yarn);
      return publishToNpm(packages);
    },
    env: (url) => [`npm_config_registry=${url}`, `YARN_REGISTRY=${url}`, 'YARN_DISABLE_SELF_UPDATE_CHECK=true'],
    files: (url, { integrity }) => ({
      ...NODE_FILES,
      'package.json': JSON.stringify({ ...NODE_MANIFEST, scripts: { ...NODE_MANIFEST.scripts, build: 'yarn node build.js' } }),
      'yarn.lock': `dep@1.0.0:\n  version "1.0.0"\n  resolved "${url}/dep.tgz"\n  integrity ${integrity}\n`,
    }),
    says: /pass 1/,
  },

  python: {
    needs: ['python3', 'pytest-3', '/usr/share/python-wheels'],
    publish(packages) {
      packages.wheel('dep', { 'dep.py': 'ANSWER = 42\n' });
      packages.wheel('pytest', { 'debian.pth': '/usr/lib/python3/dist-packages\n' });
    },
    env: (url) => [`PIP_INDEX_URL=${url}`, 'PYTEST_DISABLE_PLUGIN_AUTOLOAD=1'],
    files: () => ({
      'requirements.txt': 'dep==1.0\n',
      'test_app.py': 'import dep\ndef test_wrong(): assert dep.ANSWER == 0\ndef test_answer(): assert dep.ANSWER == 42\n',
      'pytest.ini': '[pytest]\naddopts = --exitfirst\n',
    }),
    says: /1 failed, 1 passed/,
    fails: true,
  },

  cargo: {
    needs: ['cargo', 'cc'],
    publish: (packages) => packages.crate('pub const ANSWER: i32 = 42;'),
    files: (url) => ({
      '.cargo/config.toml': `net = { git-fetch-with-cli = true, retry = 0 }
        source.crates-io.replace-with = "own"\nsource.own.registry = "${url}/index/.git"\n`,
      'Cargo.toml': '[package]\nname = "app"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\ndep = "1"\n',
      'src/lib.rs': '#[test]\nfn answer() { assert_eq!(dep::ANSWER, 42) }\n',
    }),
    says: /test answer \.\.\. ok/,
  },

  maven: {
    needs: ['mvn', 'javac', `${DEBIAN_PLUGINS}/maven-surefire-plugin`],
    publish: (packages) => packages.jar('package own; public class Dep { public static int answer() { return 42; } }'),
    env: () => ['MAVEN_OPTS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC'],
    files: (url) => ({
      '.mvn/maven.config': '--settings=settings.xml\n',
      'settings.xml': `<settings><mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>${url}</url></mirror></mirrors></settings>`,
      'pom.xml': `<project><modelVersion>4.0.0</modelVersion>
        <groupId>own</groupId><artifactId>app</artifactId><version>1</version>
        <!-- Debian's Surefire waits ten seconds for a forked JVM, in a sandbox or not. -->
        <properties><maven.compiler.release>11</maven.compiler.release><forkCount>0</forkCount></properties>
        <dependencies>
          <dependency><groupId>own</groupId><artifactId>dep</artifactId><version>1</version></dependency>
          <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
        </dependencies>
        <build><plugins>
          ${['resources', 'compiler', 'surefire'].map((name) => mavenPlugin(`maven-${name}-plugin`)).join('')}
        </plugins></build></project>`,
      'src/test/java/AppTest.java': `public class AppTest {
        @org.junit.Test public void wrong() { org.junit.Assert.fail(); }
        @org.junit.Test public void answer() { org.junit.Assert.assertEquals(42, own.Dep.answer()); } }`,
    }),
    says: /Tests run: 2, Failures: 1/,
    fails: true,
  },

  cmake: {
    needs: ['cmake', 'make', 'cc'],
    publish: (packages) => packages.put({ 'dep.tgz': packages.pack({ 'dep/dep.h': '#define ANSWER 42\n' }, 'tar -cz dep') }),
    files: (url) => ({
      'CMakeLists.txt': `cmake_minimum_required(VERSION 3.24)
        project(app C)
        include(FetchContent)
        FetchContent_Declare(dep URL ${url}/dep.tgz)
        FetchContent_MakeAvailable(dep)
        add_executable(app app.c)
        target_include_directories(app PRIVATE \${dep_SOURCE_DIR})
        enable_testing()
        add_test(answer app)\n`,
      'app.c': '#include "dep.h"\nint main(void) { return ANSWER != 42; }\n',
    }),
    says: /100% tests passed/,
  },
};

/** Runs `ranproof init`, then the tasks it names. Returns the steps by name. */
async function initAndRun(t, files, { egress = '', env = [] } = {}) {
  const cwd = tempDir(t, files);
  const written = await cli(t, ['init'], { cwd });
  assertHas(written, { status: 0, stderr: '' });

  const args = [.../ranproof (run .*)/.exec(written.stdout)[1].split(' '), '--json', ...env.flatMap((each) => ['--env', each])];
  const { stdout, stderr } = await cli(t, args, { cwd, env: { RANPROOF_EGRESS: egress || '[]' } });
  assert.equal(stderr, '');
  return Object.fromEntries(JSON.parse(stdout).steps.map((step) => [step.name, step]));
}

function assertPassed(steps) {
  for (const step of Object.values(steps)) assert.equal(step.exit_code, 0, JSON.stringify(step));
}

for (const [name, { needs, publish, files, env, says, fails }] of Object.entries(projects)) {
  test(name, needsInSandbox(...needs), async (t) => {
    const [allowed, other] = [await startPackages(t), await startPackages(t)];
    const published = publish(allowed);
    const runAgainst = ({ url }) => initAndRun(t, files(url, published), { egress: allowed.host, env: env?.(url) });
    const [{ install, test: tested, ...rest }, refused] = await Promise.all([runAgainst(allowed), runAgainst(other)]);

    assertPassed({ install, ...rest });
    assertHas(install, { contacted_hosts: [allowed.host], denied_hosts: [] });
    assertHas(tested, {
      exit_code: fails ? 1 : 0,
      stdout: says,
      contacted_hosts: [],
      tests: { passed: 1, failed: fails ? 1 : 0, failing: fails ? /wrong/ : [], complete: true },
    });

    assertHas(refused, { install: { contacted_hosts: [], denied_hosts: [other.host] }, test: { ending: 'not_started' } });
    assert.deepEqual(other.requests, []);
  });
}

test('go', needsInSandbox('go'), async (t) => {
  const steps = await initAndRun(t, {
    'go.mod': 'module app\n\ngo 1.19\n',
    'app.go': 'package app\n\nconst Answer = 42\n',
    'app_test.go': 'package app\n\nimport "testing"\n\nfunc TestAnswer(t *testing.T) {\n\tif Answer != 42 {\n\t\tt.Fail()\n\t}\n}\n',
  }, { env: ['GOPROXY=off'] });
  assertPassed(steps);
  assertHas(steps.test, { tests: { passed: 1, failed: 0 } });
});

test('make', needsInSandbox('make', 'cc'), async (t) => {
  const steps = await initAndRun(t, {
    Makefile: 'app: app.c\ncheck: app\n\t./app\n',
    'app.c': '#include <stdio.h>\nint main(void) { puts("42"); }\n',
  });
  assertPassed(steps);
  assertHas(steps.test, { stdout: './app\n42\n' });
});
