// Real toolchains fetch a dependency from a package server of the test's, then build and run.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { directory, host, needs, outputOf, run, serve, which } from './harness.js';

/** What a program on the user's PATH prints, or '' if it is missing or fails. */
function ask(program, ...args) {
  const { status, stdout } = spawnSync(program, args, { encoding: 'utf8' });
  return status === 0 ? stdout.trim() : '';
}

/** Shares an installation that may lie under the user's home. */
function toolchain(prefix) {
  return prefix === '/usr' ? [] : ['--toolchain', prefix, '--path', `${prefix}/bin`];
}

function tarball(files) {
  const dir = directory(files);
  host(['tar', '-czf', `${dir}.tgz`, '-C', dir, ...fs.readdirSync(dir)]);
  return fs.readFileSync(`${dir}.tgz`);
}

/** Runs `install` with the network and then `check` without, and returns what that printed. */
async function project(t, { packages, files, install, check, flags = [] }) {
  const server = await serve(t, (request, response) => {
    const body = packages(server.url)[request.url];
    const type = request.url.endsWith('/') ? 'text/html' : 'application/octet-stream';
    response.writeHead(body ? 200 : 404, { 'content-type': type }).end(body);
  });
  const { steps } = await run([{ sh: install(server.url), 'allow-host': server.host }, check], {
    flags: [...flags, '--dir', directory(files(server.url))],
    job: { 'private-host': server.host },
  });
  for (const step of steps) assert.equal(step.result, 'exited 0', step.stdout + step.stderr);
  assert.deepEqual([steps[0].contacted, steps[0].denied], [[server.host], []]);
  return steps[1].stdout;
}

test('a command finds what the contract promises', async () => {
  const sh = `pwd; id -un; id -gn; getent passwd sandbox | cut -d: -f6; hostname; locale charmap
    getent ahostsv4 localhost | head -c 10; echo; umask
    for d in . ~ /tmp /var/tmp /dev/shm; do cp /bin/true $d/t; $d/t; done
    test -s /etc/ssl/certs/ca-certificates.crt; echo in > /dev/stdout; awk 'BEGIN { print "awk" }'`;
  assert.deepEqual((await outputOf({ arg: ['sh', '-ec', sh] })).split(/\s+/), [
    '/workspace', 'sandbox', 'sandbox', '/home/sandbox', 'sandbox', 'UTF-8', '127.0.0.1', '0022',
    'in', 'awk', '',
  ]);
});

test('Node', needs({ npm: ask('npm', '--version') }), async (t) => {
  const manifest = { name: 'dep', version: '1.0.0' };
  const tgz = tarball({
    'package/package.json': JSON.stringify(manifest),
    'package/index.js': 'module.exports = 42',
  });
  const versions = (url) => ({ '1.0.0': { ...manifest, dist: { tarball: `${url}/dep.tgz` } } });
  const output = await project(t, {
    flags: toolchain(path.resolve(process.execPath, '../..')),
    packages: (url) => ({
      '/dep': JSON.stringify({ name: 'dep', versions: versions(url) }),
      '/dep.tgz': tgz,
    }),
    files: () => ({
      'package.json': '{"dependencies": {"dep": "1.0.0"}, "scripts": {"test": "node main.js"}}',
      'main.js': `const server = require('http').createServer((q, r) => r.end(String(require('dep'))));
        server.listen(0, 'localhost', () => fetch('http://localhost:' + server.address().port)
          .then((reply) => reply.text()).then(console.log).then(() => process.exit()));`,
    }),
    install: (url) => `npm install --no-audit --no-update-notifier --registry ${url}`,
    check: 'npm test --silent --no-update-notifier',
  });
  assert.equal(output, '42\n');
});

const python = ask('python3', '-c', 'import pip, sys; print(sys.base_prefix)');

test('Python', needs({ 'python3 with pip': python }), async (t) => {
  const wheel = 'dep-1.0-py3-none-any.whl';
  const dir = directory({
    'dep.py': 'def answer(_): return 42',
    'dep-1.0.dist-info/METADATA': 'Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n',
    'dep-1.0.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    'dep-1.0.dist-info/RECORD': '',
  });
  host(['python3', '-m', 'zipfile', '-c', wheel, ...fs.readdirSync(dir)], { cwd: dir });
  const output = await project(t, {
    flags: toolchain(python),
    packages: () => ({
      '/dep/': `<!DOCTYPE html><a href="/${wheel}">${wheel}</a>`,
      [`/${wheel}`]: fs.readFileSync(`${dir}/${wheel}`),
    }),
    files: () => ({
      'main.py': `import dep, multiprocessing, pty
if __name__ == "__main__":
    pty.openpty()
    print(multiprocessing.Pool(2).map(dep.answer, [0]))`,
    }),
    install: (url) => `python3 -m pip install --disable-pip-version-check -t . -i ${url} dep`,
    check: 'python3 main.py',
  });
  assert.equal(output, '[42]\n');
});

// Debian 12's own cargo is too old for a registry served as plain files.
const rust = /^cargo 1\.(6[89]|[7-9]\d|\d{3})/.test(ask('cargo', '-V')) && ask('rustc', '--print', 'sysroot');

test('Rust', needs({ 'cargo 1.68': rust }), async (t) => {
  const manifest = (name) => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`;
  const crate = tarball({
    'dep-1.0.0/Cargo.toml': manifest('dep'),
    'dep-1.0.0/src/lib.rs': 'pub const ANSWER: i32 = 42;',
  });
  const cksum = createHash('sha256').update(crate).digest('hex');
  const output = await project(t, {
    flags: toolchain(rust),
    packages: (url) => ({
      '/config.json': JSON.stringify({ dl: `${url}/{crate}.crate` }),
      '/3/d/dep': JSON.stringify({ name: 'dep', vers: '1.0.0', deps: [], features: {}, cksum }),
      '/dep.crate': crate,
    }),
    files: (url) => ({
      '.cargo/config.toml': `[registries.own]\nindex = "sparse+${url}/"\n`,
      'Cargo.toml': `${manifest('app')}[dependencies]\ndep = { version = "1", registry = "own" }\n`,
      'src/main.rs': 'fn main() { println!("{}", dep::ANSWER) }',
    }),
    install: () => 'cargo fetch',
    check: 'cargo run --quiet --offline',
  });
  assert.equal(output, '42\n');
});

test('Java', needs({ javac: which('javac'), mvn: which('mvn') }), async (t) => {
  const pom = (body) => `<project><modelVersion>4.0.0</modelVersion>${body}</project>`;
  const parent = '<groupId>own</groupId><artifactId>parent</artifactId><version>1</version>';
  const output = await project(t, {
    packages: () => ({
      '/own/parent/1/parent-1.pom': pom(`${parent}<packaging>pom</packaging>`),
      '/answer': '42',
    }),
    files: (url) => ({
      'pom.xml': pom(`<parent>${parent}</parent><artifactId>app</artifactId><repositories>
        <repository><id>central</id><url>${url}</url></repository></repositories>`),
      'Main.java': `class Main { public static void main(String[] args) throws Exception {
        new java.net.URL(args[0]).openStream().transferTo(System.out); } }`,
    }),
    install: (url) => `mvn -q -B validate && javac Main.java && java Main ${url}/answer > answer`,
    check: 'test -s ~/.m2/repository/own/parent/1/parent-1.pom && java Main file:answer',
  });
  assert.equal(output, '42');
});

test('C', needs({ cc: which('cc'), make: which('make') }), async (t) => {
  const output = await project(t, {
    packages: () => ({ '/dep.h': '#define ANSWER 42\n' }),
    files: () => ({
      'main.c': '#include <stdio.h>\n#include "dep.h"\nint main(void) { printf("%d", ANSWER); }\n',
    }),
    install: (url) => `curl -fsSO ${url}/dep.h`,
    check: 'make -s -j2 main && ./main',
  });
  assert.equal(output, '42');
});
