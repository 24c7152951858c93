// Cgroup v2, in a virtual machine, whatever this machine has.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { before, describe, test } from 'node:test';

import {
  MiB, build, describeJob, directory, encodeJob, host, needs, sanitized, supervisor, which,
} from './harness.js';

const kernel = (fs.existsSync('/boot') ? fs.readdirSync('/boot') : [])
  .filter((name) => /^vmlinuz-.*-cloud-amd64$/.test(name))
  .map((name) => `/boot/${name}`)
  .at(-1);

const options =
  sanitized || process.arch !== 'x64'
    ? { skip: 'needs the static program for x86-64' }
    : needs({
        'qemu-system-x86': which('qemu-system-x86_64'),
        'linux-image-cloud-amd64': kernel,
        'busybox-static': which('busybox'),
      });

const JOB = encodeJob([
  { sh: 'cat /proc/self/cgroup; probe allocate 8', memory: 32 * MiB },
  { sh: 'exec probe allocate 100', memory: 32 * MiB },
  { sh: 'probe fork 20; exit 1', processes: 8 },
  { sh: 'grep core /proc/self/limits; kill -KILL $$', memory: 32 * MiB },
]);

// pivot_root cannot leave an initramfs.
const INIT = `#!/usr/bin/busybox sh
export PATH=/usr/bin
/usr/bin/busybox --install -s /usr/bin
mkdir /new; mount -t tmpfs -o mode=755 root /new; cp -a /usr /etc /job /main /new
exec switch_root /new /usr/bin/sh /main`;

// Each case has a cgroup that holds another process too, as a service's does.
const MAIN = `mkdir /proc /sys /dev; mkdir -m 1777 /tmp; ln -s usr/bin /bin
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
mount -t cgroup2 -o nsdelegate cgroup /sys/fs/cgroup; cd /sys/fs/cgroup
echo +memory +pids > cgroup.subtree_control
ulimit -c 0
mkdir service delegated undelegated; chown -R user delegated
attempt() {
  sh -c "echo 0 > $2/cgroup.procs; sleep 600 & su $3 -c 'supervisor --confine namespaces --scratch /tmp/$1'" < /job > /tmp/out
  echo "@$1 $(xxd -p /tmp/out | tr -d '\\n') $(cd $2; find . -mindepth 1 -type d | xargs)"
}
attempt service service root
attempt again service/ranproof-host root
attempt delegated delegated user
attempt undelegated undelegated user
poweroff -f`;

describe('cgroup v2', options, () => {
  const cases = {};

  before(() => {
    const passwd = 'root:x:0:0::/:/bin/sh\nuser:x:1234:1234::/:/bin/sh\n';
    const root = directory({ init: INIT, main: MAIN, job: JOB, 'etc/passwd': passwd, 'etc/group': '' });
    const programs = { busybox: which('busybox'), supervisor, probe: `${build}/tests/probe/probe` };
    fs.mkdirSync(`${root}/usr/bin`, { recursive: true });
    for (const [name, from] of Object.entries(programs)) fs.copyFileSync(from, `${root}/usr/bin/${name}`);
    host(['sh', '-c', `chmod -R a+rX .; chmod +x init; find . | busybox cpio -o -H newc > ${root}.cpio`], { cwd: root });
    const printed = host(
      ['qemu-system-x86_64', '-accel', 'tcg', '-m', '512', '-nodefaults', '-display', 'none',
        '-serial', 'stdio', '-no-reboot', '-kernel', kernel, '-initrd', `${root}.cpio`,
        '-append', 'console=ttyS0 loglevel=0 panic=-1'],
      { timeout: 300_000 },
    );
    for (const [, name, hex, left] of printed.matchAll(/@(\w+) ([0-9a-f]+) ?(.*)/g)) {
      cases[name] = { ...describeJob(Buffer.from(hex, 'hex')), left };
    }
    assert.equal(Object.keys(cases).length, 4, printed);
  });

  for (const [name, title, left] of [
    ['service', "root has real limits within a service's cgroup", './ranproof-host'],
    ['again', 'the next supervisor there nests no deeper', ''],
    ['delegated', 'so has an ordinary user, in a delegated one', './ranproof-host'],
  ]) {
    test(title, () => {
      const job = cases[name];
      assert.equal(job.isolation.limits, 'cgroup-v2', job.message);
      assert.deepEqual(job.results, [
        'exited 0',
        'out_of_memory out_of_memory',
        'too_many_processes too_many_processes',
        'signaled 9',
      ]);
      assert.deepEqual([job.steps[0].stdout, job.left], ['0::/\nok\n', left]);
    });
  }

  test('root raises a core limit of 0, as sudo leaves, to the one that also stops a piped core', () => {
    assert.match(cases.service.steps[3].stdout, /^Max core file size +1 +1 /);
  });

  test('an ordinary user without one is told how to get it', () => {
    assert.deepEqual([cases.undelegated.code, cases.undelegated.left], ['no_cgroup', '']);
    assert.match(cases.undelegated.message, /`systemd-run --user --scope -p Delegate=yes`/);
  });
});
