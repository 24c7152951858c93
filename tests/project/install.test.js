// Each way of installing gives a ranproof that works away from this checkout. Nothing is installed
// on the machine, and nothing is compiled again.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import {
  SYSTEM_PATH, assertHas, build, isRoot, needsProgram, readTree, root, start, tempDir, unless,
} from '../lib/harness.js';

const UNITS = ['ranproof.service', 'ranproof-runner.service', 'ranproof-runner.socket', 'ranproof-tunnel.service'];

async function output(program, args, options) {
  const result = await start(program, args, options).done;
  assert.equal(result.status, 0, result.stdout + result.stderr);
  return result.stdout;
}

async function install(t) {
  const prefix = path.join(tempDir(t), 'any prefix');
  await output('cmake', ['--install', build, '--prefix', prefix]);
  return prefix;
}

/** Between them, these need all three programs and the JavaScript engine. */
async function assertWorks(t, program, example = path.join(root, 'examples/calc')) {
  const home = tempDir(t, { '.config/ranproof/config.yml': '' });
  const ranproof = (...args) => output(program, args, { cwd: home, env: { PATH: SYSTEM_PATH, HOME: home } });
  fs.cpSync(example, `${home}/calc`, { recursive: true });

  const run = JSON.parse(await ranproof('run', '--json', '--dir', 'calc', '--task', 'test'));
  assertHas(run, { provider: 'namespace', ending: 'exited', exit_code: 0 });
  assert.equal(await ranproof('run', '--dir', 'calc', '--js', 'console.log(6 * 7)'), '42\n');
  const flags = ['--name', 'bot', '--scope', 'tasks', '--config', '.config/ranproof/config.yml'];
  fs.writeFileSync(`${home}/.config/ranproof/config.yml`, `data_dir: ${home}/data\n`);
  assert.match(await ranproof('token', 'create', ...flags), /^\S{20,}\n$/);
}

test('cmake --install works in any prefix, and after a move', async (t) => {
  const moved = path.join(tempDir(t), 'moved');
  fs.renameSync(await install(t), moved);
  assert.deepEqual(fs.readdirSync(`${moved}/bin`), ['ranproof']);
  await assertWorks(t, `${moved}/bin/ranproof`);
});

test('the .deb', needsProgram('dpkg-shlibdeps'), async (t) => {
  const dir = tempDir(t);
  await output('cpack', ['-B', dir, '-D', 'CPACK_DEBIAN_COMPRESSION_TYPE=gzip'], { cwd: build });
  const deb = path.join(dir, fs.readdirSync(dir).find((name) => name.endsWith('.deb')));
  const files = `${dir}/files`;
  await output('dpkg-deb', ['--raw-extract', deb, files]);

  await t.test('runs a job', () => assertWorks(t, `${files}/usr/bin/ranproof`));

  await t.test('depends on its libraries, and on what it runs', async () => {
    const depends = await output('dpkg-deb', ['--field', deb, 'Depends']);
    for (const name of ['libcurl4', 'libmicrohttpd12', 'libsqlite3', 'libpq5', 'git', 'ca-certificates', 'systemd-sysusers']) {
      assert.match(depends, new RegExp(`\\b${name}`));
    }
  });

  await t.test('keeps changes to each of its files in /etc', () => {
    const kept = fs.readFileSync(`${files}/DEBIAN/conffiles`, 'utf8').trim().split('\n');
    assert.deepEqual(kept.sort(), Object.keys(readTree(`${files}/etc`, '/etc/')).sort());
  });

  await t.test('has a valid configuration', async () => {
    const args = ['token', 'create', '--name', 'bot', '--scope', 'tasks', '--config', `${files}/etc/ranproof/config.yml`];
    await output(`${files}/usr/bin/ranproof`, args, { env: { RANPROOF_DATA_DIR: tempDir(t) } });
    assert.match(fs.readFileSync(`${files}/etc/ranproof/config.yml`, 'utf8'), /^listen: 127\.0\.0\.1:/m);
  });

  await t.test('has all its programs where the AppArmor profile says', async () => {
    const [, pattern] = /^profile \S+ (\S+)/m.exec(fs.readFileSync(`${files}/usr/share/ranproof/apparmor/ranproof-supervisor`, 'utf8'));
    const covered = (await output('bash', ['-c', `echo ${pattern}`])).trim().split(' ');
    const packaged = fs.readdirSync(`${files}/usr/libexec/ranproof`).map((name) => `/usr/libexec/ranproof/${name}`);
    assert.deepEqual(covered.filter((file) => !file.startsWith('/usr/local/')).sort(), packaged.sort());
  });

  // Debian 13's systemd-analyze makes /run/systemd if it is not there, as in a container.
  const skip = needsProgram('systemd-analyze').skip || unless(isRoot || fs.existsSync('/run/systemd'), 'needs root, or /run/systemd');
  await t.test('has units that systemd accepts, and rates as hardened', { skip }, async () => {
    // They are looked up under --root, so it needs the programs and targets that they name.
    for (const name of ['sh', 'systemd-tmpfiles']) fs.writeFileSync(`${files}/usr/bin/${name}`, '', { mode: 0o755 });
    fs.writeFileSync(`${files}/usr/lib/systemd/system/sysinit.target`, '[Unit]\n');
    const analyze = (...args) => start('systemd-analyze', [`--root=${files}`, ...args]).done;

    assertHas(await analyze('verify', '--man=no', ...UNITS), { status: 0, stdout: '', stderr: '' });
    assertHas(await analyze('security', '--offline=true', '--threshold=20', UNITS[0]), { status: 0 });
    assertHas(await analyze('security', '--offline=true', '--threshold=45', UNITS[1]), { status: 0 });
    assertHas(await analyze('security', '--offline=true', '--threshold=20', UNITS[3]), { status: 0 });
  });
});

const inGit = { skip: unless(fs.existsSync(path.join(root, '.git')), 'this is not a git checkout') };

test('a clone has all that the build reads, and its script runs a job from anywhere', inGit, async (t) => {
  const clone = path.join(tempDir(t), 'a clone');
  await output('git', ['clone', '--quiet', '--depth=1', `file://${root}`, clone]);
  await output('cmake', ['-S', clone, '-B', `${clone}/plan`, '-G', 'Ninja']);
  await output('ninja', ['-n', '-C', `${clone}/plan`]);

  // In place of the minutes that its own build would take.
  fs.writeFileSync(`${clone}/scripts/build`, '#!/bin/sh\n');
  fs.renameSync(`${await install(t)}/libexec/ranproof`, `${clone}/build`);
  const link = path.join(tempDir(t), 'ranproof');
  fs.symlinkSync(`${clone}/scripts/ranproof`, link);
  await assertWorks(t, link, `${clone}/examples/calc`);
});
