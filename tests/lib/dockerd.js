// A Docker engine of the test's own, images for it, and a registry to pull them from.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';

import { SYSTEM_PATH, cli, defer, isRoot, start, tempDir, unless, until, writeConfig } from './harness.js';
import { stopServer } from './servers.js';

const env = { PATH: `${SYSTEM_PATH}:/usr/sbin:/sbin` };
const has = (name) => env.PATH.split(':').some((dir) => fs.existsSync(path.join(dir, name)));
const output = (program, ...args) => execFileSync(program, args, { env, encoding: 'utf8' });

export const needsDocker = { skip: unless(isRoot && has('dockerd') && has('busybox'), 'needs root, dockerd and busybox') };

/** A tar of busybox, and of the host's `programs` with their libraries. */
export function rootFiles(t, programs = []) {
  const dir = tempDir(t);
  const libraries = programs.flatMap((program) => output('ldd', program).match(/\/\S+/g));
  for (const file of new Set(['/bin/busybox', ...programs, ...libraries])) {
    fs.mkdirSync(path.dirname(dir + file), { recursive: true });
    fs.copyFileSync(file, dir + file);
  }
  for (const name of output('busybox', '--list').split('\n')) {
    if (name && name !== 'busybox') fs.symlinkSync('busybox', `${dir}/bin/${name}`);
  }
  return execFileSync('tar', ['-C', dir, '-c', '.'], { maxBuffer: Infinity });
}

export function dockerArgs(t, docker, script, { flags = [], files, ...config } = {}) {
  const places = ['--config', writeConfig(t, { docker, ...config }), '--dir', tempDir(t, files)];
  return ['run', '--provider', 'docker', '--json', ...places, ...flags, '--', 'sh', '-c', script];
}

export async function runInDocker(t, ...args) {
  const { stdout, stderr } = await cli(t, dockerArgs(t, ...args));
  assert.ok(stdout, stderr);
  return { ...JSON.parse(stdout), remarks: stderr };
}

function removeCgroups(name) {
  for (const line of fs.readFileSync('/proc/self/cgroup', 'utf8').trim().split('\n')) {
    const [, controller, own] = line.split(':');
    const mounts = controller ? [controller.replace('name=', '')] : ['', 'unified'];
    const dirs = mounts.flatMap((mount) => [own, path.dirname(own)].map((parent) => path.join('/sys/fs/cgroup', mount, parent, name)));
    for (const dir of dirs) if (fs.existsSync(dir)) fs.rmdirSync(dir);
  }
}

/** With a network and a /run of its own, it cannot meet the machine's engine or containerd. */
export async function startDocker(t) {
  const dir = tempDir(t);
  // Not a pipe, which would fill and stop the engine while a benchmark waits for a command.
  const log = `${dir}/log`;
  const [socket, cgroup] = [`${dir}/sock`, path.basename(dir)];
  // Debian's gVisor takes any network of a recent kernel for the host's, and will not start in it.
  const settings = { runtimes: { runsc: { path: '/usr/bin/runsc', runtimeArgs: ['--network=none'] } } };
  if (/version 20\./.test(output('dockerd', '--version'))) settings['deprecated-key-path'] = `${dir}/key.json`;
  fs.writeFileSync(`${dir}/daemon.json`, JSON.stringify(settings));
  const daemon = start('unshare', [
    '--net', '--mount', 'sh', '-c', 'mount -t tmpfs run /run && busybox ip link set lo up && exec "$@" 2>"$0"', log,
    'dockerd', '--config-file', `${dir}/daemon.json`, '--bridge=none', '--iptables=false', '--ip-forward=false',
    '--ip-masq=false', '--data-root', `${dir}/data`, '--exec-root', `${dir}/x`, '--pidfile', `${dir}/pid`,
    '-H', `unix://${socket}`, '--exec-opt', 'native.cgroupdriver=cgroupfs', `--cgroup-parent=${cgroup}`,
  ], { env });
  defer(t, async () => {
    daemon.child.kill();
    await daemon.done;
    removeCgroups(cgroup);
  });

  async function call(method, route, body) {
    const headers = { 'content-type': 'application/json' };
    const [reply] = await once(http.request({ socketPath: socket, method, path: route, headers, agent: false }).end(body), 'response');
    const text = String(await buffer(reply));
    assert.ok(reply.statusCode < 300, text);
    return text;
  }
  await until(() => {
    if (daemon.child.exitCode !== null) assert.fail(daemon.output().stderr || fs.readFileSync(log, 'utf8'));
    return call('GET', '/_ping').catch(() => false);
  }, 'dockerd to answer');

  const containers = async () => JSON.parse(await call('GET', '/containers/json?all=1'));
  return {
    host: `unix://${socket}`,
    pid: daemon.child.pid,
    call,
    containers,
    emptied: () => until(async () => (await containers()).length === 0, 'the containers to be gone'),
    load: (name, tar) => call('POST', `/images/create?fromSrc=-&repo=${name}`, tar),
  };
}

/** A listening socket on the loopback of the engine's network. */
async function listenBeside({ pid }) {
  const script = `const server = require('net').createServer().listen(0, '127.0.0.1', () => process.send(0, server))`;
  const child = spawn('nsenter', [`--net=/proc/${pid}/ns/net`, process.execPath, '-e', script], { stdio: [0, 1, 2, 'ipc'] });
  const [, listener] = await once(child, 'message');
  child.kill();
  await once(child, 'exit');
  return listener;
}

/** Serves the files in `tar` as the image `only`, with the settings in `config`. Returns its address. */
export async function startRegistry(t, docker, tar, config) {
  const digest = (data) => `sha256:${createHash('sha256').update(data).digest('hex')}`;
  const routes = new Map([['/v2/', '{}']]);
  function blob(type, data) {
    routes.set(`/v2/only/blobs/${digest(data)}`, data);
    return { mediaType: `application/vnd.docker.${type}`, size: data.length, digest: digest(data) };
  }
  const architecture = process.arch === 'x64' ? 'amd64' : process.arch;
  const image = { architecture, os: 'linux', config, rootfs: { type: 'layers', diff_ids: [digest(tar)] } };
  const mediaType = 'application/vnd.docker.distribution.manifest.v2+json';
  const manifest = JSON.stringify({
    schemaVersion: 2,
    mediaType,
    config: blob('container.image.v1+json', JSON.stringify(image)),
    layers: [blob('image.rootfs.diff.tar.gzip', gzipSync(tar))],
  });
  for (const name of ['latest', digest(manifest)]) routes.set(`/v2/only/manifests/${name}`, manifest);

  const server = http.createServer(({ url }, response) => {
    const body = routes.get(url) ?? '{"errors": [{"code": "MANIFEST_UNKNOWN", "message": "manifest unknown"}]}';
    const type = body === manifest ? mediaType : 'application/json';
    response.writeHead(routes.has(url) ? 200 : 404, { 'content-type': type, 'content-length': body.length }).end(body);
  });
  await once(server.listen(await listenBeside(docker)), 'listening');
  defer(t, () => stopServer(server));
  return `127.0.0.1:${server.address().port}`;
}
