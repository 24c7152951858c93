// The example plug-in, against OpenSSH's server on loopback.
import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import test from 'node:test';

import { assertConforms, supervisor } from '../../lib/conform.js';
import {
  assertHas, cli, defer, isRoot, root, startApp, tempDir, unless, until, writeFiles,
} from '../../lib/harness.js';

const SSHD = '/usr/sbin/sshd';

function makeKey(file) {
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', file]);
  return file;
}

/** Starts an sshd for each connection, as inetd would. Returns the arguments that reach it. */
async function startSshd(t, dir) {
  const settings = [`HostKey ${makeKey(`${dir}/host`)}`, `AuthorizedKeysFile ${makeKey(`${dir}/user`)}.pub`,
    'StrictModes no', 'UsePAM no', 'AuthenticationMethods publickey', 'DisableForwarding yes',
    'PermitUserRC no', `SetEnv HOME=${dir}`];
  writeFiles(dir, {
    sshd_config: settings.join('\n'),
    known_hosts: `test ${fs.readFileSync(`${dir}/host.pub`)}`,
  });
  if (isRoot) fs.mkdirSync('/run/sshd', { recursive: true });
  const server = net.createServer({ pauseOnConnect: true }, (socket) => {
    const child = spawn(SSHD, ['-i', '-e', '-f', `${dir}/sshd_config`], { stdio: [socket, socket, 'ignore'] });
    socket.destroy();
    defer(t, () => child.kill());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(t, () => server.close());
  const options = [`UserKnownHostsFile=${dir}/known_hosts`, 'HostKeyAlias=test', 'IdentitiesOnly=yes',
    'KexAlgorithms=curve25519-sha256'];
  return ['-F', 'none', ...options.map((option) => `-o${option}`), '-p', `${server.address().port}`, '127.0.0.1'];
}

test('the SSH plug-in sends a mirror that is being fetched into, but no directory that changes', (t) => {
  const files = tempDir(t, { pack: 'x'.repeat(1 << 20) });
  // The file is larger than a pipe, so tar is still reading it.
  const bin = tempDir(t, { ssh: `#!/bin/sh\nhead -c 4096 >/dev/null; echo >>'${files}/pack'; cat >/dev/null; echo reached` });
  fs.chmodSync(`${bin}/ssh`, 0o755);
  const send = (kind) => spawnSync(path.join(root, 'examples/ssh-plugin/ranproof-ssh'),
    ['supervisor', '/remote', 'host', '--state-dir', bin, kind, files],
    { env: { PATH: `${bin}:/usr/bin:/bin` }, encoding: 'utf8' });
  assertHas(send('--source'), { status: 0, stdout: 'reached\n', stderr: /changed/ });
  assertHas(send('--dir'), { status: 1, stdout: '' });
});

test('the SSH plug-in', { skip: unless(fs.existsSync(SSHD), 'sshd is not installed') }, async (t) => {
  const dir = tempDir(t);
  const remote = path.join(dir, "the other's disk");
  const destination = await startSshd(t, dir);
  const withKey = (key) => ({
    command: path.join(root, 'examples/ssh-plugin/ranproof-ssh'),
    args: [supervisor, remote, '-i', key, ...destination],
  });
  const plugins = { ssh: withKey(`${dir}/user`), stranger: withKey(makeKey(`${dir}/stranger`)) };
  const { repo, service } = await startApp(t, { config: { plugins } });
  const config = ['--config', service.file];

  await assertConforms(t, 'ssh', config, { sandbox: 'namespaces', seccomp: true });

  await t.test('sends a directory', async () => {
    const project = tempDir(t, { 'src/a b.txt': 'here\n' });
    assertHas(await cli(t, ['run', '--provider', 'ssh', ...config, '--dir', project, '--', 'cat', 'src/a b.txt']),
      { status: 0, stdout: 'here\n', stderr: '' });
  });

  await t.test('sends a repository', async () => {
    const run = await service.run({ provider: 'ssh', repo: repo.fullName, command: 'cat a.txt; git rev-parse HEAD' });
    assertHas(run, { exit_code: 0, stdout: `one\n${run.commit}\n` });
  });

  await t.test('refuses a workspace by name', async () => {
    const { id } = (await service.call('POST', '/v1/workspaces', {})).json;
    assertHas(await service.run({ provider: 'ssh', workspace: id, command: 'true' }),
      { ending: 'not_started', reason: { code: 'unsupported', message: /workspace/ } });
  });

  await t.test('starts nothing with a key that is refused', async () => {
    assertHas(await service.run({ provider: 'stranger', command: 'true' }),
      { ending: 'not_started', reason: { message: /Permission denied/ } });
  });

  await t.test('leaves no upload behind', async () => {
    assert.ok(await until(() => fs.readdirSync(`${remote}/uploads`).length === 0, 'the uploads to go'));
  });
});
