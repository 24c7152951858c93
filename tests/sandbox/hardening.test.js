// Each guard, probed from inside: as whoever runs the tests and, if that is root, as another user.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { describe, test } from 'node:test';

import { childrenOf, isRoot, needs, processesWith, until, which } from '../lib/harness.js';
import {
  MiB, asUser, cgroupsOf, copyOfSupervisor, directory, encodeJob, hasCgroup, host, outputOf, probe, run, runStep,
  sanitized, serve, start, withProbe,
} from './supervisor.js';

const root = needs({ root: isRoot });
const x86 = process.arch === 'x64';

function guards(user) {
  const options = (more = {}) => ({ ...user(), ...more, flags: [...withProbe, ...(more.flags ?? [])] });
  const inside = async (step, more) => (await outputOf(step, options(more))).trim();
  const attempt = (step, more) => runStep(step, options(more));

  /** `expected` maps the arguments of the probe to what it must print. */
  async function probes(expected) {
    const calls = Object.keys(expected);
    const printed = (await inside(calls.map((call) => `probe ${call}`).join('\n'))).split('\n');
    assert.deepEqual(Object.fromEntries(calls.map((call, i) => [call, printed[i]])), expected);
  }

  /** Starts a step that waits, and finds its init and its command from outside. */
  async function waiting(t, more) {
    const running = start(options(more));
    t.after(() => running.child.kill() && running.closed);
    running.child.stdin.end(encodeJob('echo begun; exec sleep 600'));
    await running.sees('begun');
    const [init] = childrenOf(running.child.pid);
    return { running, init, command: childrenOf(init)[0] };
  }
  const statusOf = (pid) => fs.readFileSync(`/proc/${pid}/status`, 'utf8');

  test('identity: nobody is root on the host', async (t) => {
    const { init, command } = await waiting(t);
    for (const pid of [init, command]) assert.doesNotMatch(statusOf(pid), /^[UG]id:.*\t0\b/m);
    assert.match(await inside('cat /proc/self/uid_map'), /^1000 +[1-9]\d* +1$/);
  });

  test('identity: no capability, and no way to gain one', async () => {
    assert.equal(await inside('grep -c "^Cap.*:.0*$" /proc/self/status'), '5');
    assert.equal(await inside('grep NoNewPrivs /proc/self/status'), 'NoNewPrivs:\t1');
  });

  test('identity: init keeps one capability, under the same filter', async (t) => {
    const status = statusOf((await waiting(t)).init);
    assert.match(status, /^CapPrm:\t0*4\nCapEff:\t0*4\nCapBnd:\t0+$/m);
    assert.match(status, /^Seccomp:\t2$/m);
  });

  test('identity: no nested namespaces', async () => {
    await probes({
      'call unshare 0x10000000': 'EPERM',
      'call clone 0x10000011': 'EPERM',
      'call clone3 0 0': 'ENOSYS',
      'call unshare 0x200': 'ok',
    });
    assert.equal(await inside('cat /proc/sys/user/max_user_namespaces'), '0');
  });

  test('launcher: every namespace is new', async () => {
    const names = ['cgroup', 'ipc', 'mnt', 'net', 'pid', 'user', 'uts'];
    const links = await inside(`cd /proc/self/ns; readlink ${names.join(' ')}`);
    for (const name of names) assert.ok(!links.includes(fs.readlinkSync(`/proc/self/ns/${name}`)));
  });

  test("launcher: init has left the host's network too", async (t) => {
    const { init, command } = await waiting(t);
    const [its, commands] = [init, command].map((pid) => fs.statSync(`/proc/${pid}/net/dev`).ino);
    assert.equal(its, commands);
  });

  test('launcher: no descriptor and no variable is inherited', async () => {
    const fd = fs.openSync(directory(), 'r');
    const more = { env: { SECRET: 'hunter2' }, stdio: ['pipe', 'pipe', 'pipe', fd, fd, fd] };
    assert.equal(await inside('ls /proc/$$/fd; :', more), '0\n1\n2');
    assert.deepEqual((await inside({ arg: 'env' }, more)).split('\n').sort(), [
      'CI=true',
      'HOME=/home/sandbox',
      'LANG=C.UTF-8',
      'LOGNAME=sandbox',
      'PATH=/probe:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
      'USER=sandbox',
    ]);
    fs.closeSync(fd);
  });

  test('launcher: no signal is blocked or ignored', async () => {
    const under = ['sh', '-c', 'trap "" USR1 QUIT; exec "$@"', 'sh'];
    const masks = await inside({ arg: ['grep', '^Sig[BI]', '/proc/self/status'] }, { under });
    assert.match(masks, /^SigBlk:\t0+\nSigIgn:\t0+$/);
  });

  test('launcher: init cannot be seen, traced, limited or signalled', async () => {
    assert.equal(await inside('echo /proc/[0-9]*'), '/proc/2');
    await probes({
      'call ptrace 16 1': 'EPERM',
      'call prlimit64 1 7 0 0': 'EPERM',
      'call setpriority 0 1 19': 'EPERM',
    });
    const sh = 'for s in KILL STOP TERM IO CHLD; do kill -s $s 1; done; sleep 0.1; echo alive';
    assert.equal(await inside(sh), 'alive');
  });

  test('launcher: init reaps orphans', async () => {
    const sh = 'pid=$(sh -c "true & echo \\$!"); while [ -e /proc/$pid ]; do sleep 0.01; done';
    assert.equal((await attempt({ sh, 'timeout-ms': 10_000 })).result, 'exited 0');
  });

  /** Kills a supervisor, once `prepare` has seen its init, and waits for the command to follow. */
  async function orphan(t, more, prepare = () => {}) {
    const { running, init, command } = await waiting(t, more);
    t.after(() => {
      if (processesWith(running.scratch).includes(init)) process.kill(init, 'SIGKILL');
      return run('true', options({ scratch: running.scratch }));
    });
    await prepare(init);
    running.child.kill('SIGKILL');
    await until(() => !processesWith('sleep').includes(command), 'the command to end');
  }

  test('launcher: the sandbox dies with the supervisor, by the lifeline alone', (t) =>
    orphan(t, { under: [probe, 'orphanable'] }));

  test('launcher: and by PDEATHSIG alone, when init is stopped', (t) =>
    orphan(t, {}, (init) => {
      process.kill(init, 'SIGSTOP');
      return until(() => /^State:\tT/m.test(statusOf(init)), 'init to stop');
    }));

  test('terminal: a session and terminals of its own, and no typing into one', async () => {
    assert.equal(await inside('cut -d" " -f6,7 /proc/$$/stat'), '2 0');
    assert.equal(await inside('exec 3<>/dev/ptmx; ls /dev/pts'), '0\nptmx');
    assert.notEqual(Number(await inside('stat -c %d /dev/pts')), fs.statSync('/dev/pts').dev);
    await probes({
      'call ioctl 0 0x5412 x': 'EPERM',
      'call ioctl 0 0x100005412 x': 'EPERM',
      'call ioctl 0 0x541c x': 'EPERM',
      'call ioctl 0 0x5423 x': 'EPERM',
      'call ioctl 0 0x5413 x': 'ENOTTY',
    });
  });

  test('mounts: nothing of the host is there but what is listed', async () => {
    const top = (await inside('ls -A /')).split('\n').filter((name) => !/^(s?bin|lib|opt)/.test(name));
    assert.equal(top.join(' '), 'dev etc home probe proc run tmp usr var workspace');
    assert.equal(await inside('find /home /run /tmp /var -mindepth 1 | sort | xargs'),
      '/home/sandbox /var/empty /var/tmp');
    const secrets = 'shadow ssh ssl/private machine-id resolv.conf npmrc gitconfig maven/settings.xml';
    assert.equal(await inside(`cd /etc; ls -d ${secrets} 2>/dev/null; :`), '');
    assert.equal(await inside('ls /dev | xargs'),
      'fd full null ptmx pts random shm stderr stdin stdout tty urandom zero');
  });

  test('mounts: private, nosuid, and read-only and nodev but where they must not be', async () => {
    const mounts = (await inside('cat /proc/self/mountinfo')).split('\n').map((line) => line.split(' '));
    const lacking = (flag) =>
      mounts.filter((mount) => !mount[5].split(',').includes(flag)).map((mount) => mount[4]).sort();
    assert.equal(lacking('ro').join(' '), '/dev/pts /dev/shm /home/sandbox /proc /tmp /workspace');
    assert.deepEqual(lacking('nosuid'), []);
    assert.deepEqual(lacking('nodev').filter((at) => !/^\/(dev|proc)\/(?!shm)/.test(at)), []);
    assert.deepEqual(mounts.filter((mount) => mount[6] !== '-'), []);
    assert.equal(mounts.filter((mount) => mount[4] === '/').length, 1);
  });

  test("mounts: /proc keeps the kernel's secrets", async () => {
    const sh = 'cd /proc; cat cmdline kallsyms interrupts keys kcore timer_list 2>/dev/null | wc -c';
    assert.equal(await inside(sh), '0');
  });

  test("mounts: a socket in a toolchain, and the host's network, are out of reach", async (t) => {
    const dir = directory();
    const server = net.createServer((socket) => socket.destroy()).listen(`${dir}/socket`);
    t.after(() => server.close());
    await once(server, 'listening');
    fs.chmodSync(`${dir}/socket`, 0o777);
    const flags = ['--toolchain', `${dir}:/tools`];
    assert.equal(await inside('probe connect /tools/socket', { flags }), 'ECONNREFUSED');
    const { port } = await serve(t, (request, response) => response.end(), '127.0.0.1');
    const { stderr } = await attempt({ arg: ['bash', '-c', `: < /dev/tcp/127.0.0.1/${port}`] });
    assert.match(stderr, /Connection refused/);
  });

  // The arguments are such that, with no filter, each call would succeed or fail in another way.
  test('seccomp: dangerous calls are refused', async () => {
    const refused = ['bpf 99', 'perf_event_open 1', 'userfaultfd 1', 'keyctl 9999', 'add_key',
      'request_key', 'setns -1', 'mount 1 1 1', 'umount2 1 -1', 'open_tree -1 1', 'fsconfig -1',
      'mount_setattr -1 0 -1', 'chroot 1'];
    await probes({
      ...Object.fromEntries(refused.map((call) => [`call ${call}`, 'EPERM'])),
      'call io_uring_setup': 'ENOSYS',
      'call 462': 'ENOSYS',
      'call -1': 'ENOSYS',
      'call fallocate -1': 'EOPNOTSUPP',
      'call ioctl 0 0x40305828': 'EPERM',
    });
  });

  // These give EPERM to any process without capabilities, so only the filter's own answer tells.
  test('seccomp: so is the rest of the mount API', async () => {
    const refused = ['fsopen', 'fsmount', 'fspick', 'move_mount', 'pivot_root'];
    await probes({
      ...Object.fromEntries(refused.map((call) => [`filtered ${call}`, 'EPERM'])),
      'filtered setpriority': 'ENOSYS',
    });
  });

  test('seccomp: only everyday sockets', async () => {
    await probes({
      'call socket 1 1': 'ok',
      'call socket 2 1 6': 'ok',
      'call socket 16 3 0': 'ok',
      'call socket 40 1': 'EAFNOSUPPORT',
      'call socket 17 3': 'EAFNOSUPPORT',
      'call socket 38 5': 'EAFNOSUPPORT',
      'call socket 16 3 15': 'EPROTONOSUPPORT',
      'call socket 2 1 262': 'EPROTONOSUPPORT',
      'call socket 2 0x80802': 'ok',
      'call socket 2 5': 'EPROTONOSUPPORT',
      'call socket 2 0x80006': 'EPROTONOSUPPORT',
    });
  });

  test('seccomp: another ABI is fatal', async () => {
    assert.equal((await attempt('exec probe call 0x40000027')).result, 'signaled 31');
    // A kernel with no 32-bit entry gives SIGSEGV before the filter is asked.
    if (x86) assert.match((await attempt('exec probe i386')).result, /^signaled (31|11)$/);
  });

  test('resources: descriptors, cores and temporary space are bounded', async () => {
    const under = ['sh', '-c', 'ulimit -Sn 256; exec "$@"', 'sh'];
    const limits = await inside('cat /proc/self/limits /proc/self/oom_score_adj', { under });
    assert.match(limits, /^Max core file size +([01]) +\1 /m);
    assert.match(limits, /\n1000$/);
    const [, soft, hard] = /^Max open files +(\d+) +(\d+)/m.exec(limits).map(Number);
    assert.ok(soft === hard && hard <= 65536);
    const quarter = Number(/MemTotal: *(\d+)/.exec(fs.readFileSync('/proc/meminfo', 'utf8'))[1]) / 16;
    for (const line of (await inside('stat -fc "%c %b %S" /tmp /dev/shm')).split('\n')) {
      const [inodes, blocks, size] = line.split(' ').map(Number);
      assert.ok(inodes === 2 ** 20 && (blocks * size) / 4096 <= quarter + 16, line);
    }
  });

  test("files: a link cannot make us collect or overwrite the host's files, or init's", async () => {
    const dir = directory({ secret: 'secret' });
    fs.chmodSync(`${dir}/secret`, 0o666);
    const sh = `ln -s ${dir} out; ln -s /proc/self/exe exe; ln -s /proc/self/fd fds`;
    const { steps } = await run(
      [{ sh, collect: ['out/*', 'exe', 'fds/*'] }, { sh: 'true', put: { 'out/secret': 'changed' } }],
      options(),
    );
    assert.deepEqual([...steps[0].files.keys()], []);
    assert.equal(steps[1].result, 'not_started put_failed');
    assert.equal(fs.readFileSync(`${dir}/secret`, 'utf8'), 'secret');
  });
}

describe('as the current user', () => guards(() => ({})));
describe('as an ordinary user', { skip: !isRoot && 'that is the current user' }, () => guards(asUser));

test("identity: root's groups are dropped", root, async () => {
  const under = ['setpriv', '--groups', '0,4,42'];
  assert.match(await outputOf('grep Groups /proc/self/status', { under }), /^Groups:\s*$/);
});

test('mounts: what is mounted within a toolchain is there, and read-only too', root, async () => {
  const dir = directory({ 'inner/covered': '' });
  const mount = `mount --make-rshared / && mount -t tmpfs inner ${dir}/inner && exec "$@"`;
  const under = ['unshare', '-m', 'sh', '-c', mount, 'sh'];
  const sh = 'ls /tools/inner; grep -E "shared:|master:" /proc/self/mountinfo; touch /tools/inner/f';
  const { stdout, stderr } = await runStep(sh, { under, flags: ['--toolchain', `${dir}:/tools`] });
  assert.deepEqual([stdout, /Read-only/.test(stderr)], ['', true]);
});

test('resources: the command is in its cgroup before it is executed', needs({ 'a cgroup': hasCgroup }), async (t) => {
  const running = start();
  t.after(() => running.child.kill() && running.closed);
  const waiters = () => childrenOf(running.child.pid).flatMap(childrenOf);
  const read = (pid, name) => fs.readFileSync(`/proc/${pid}/${name}`, 'utf8');
  // It takes on the filter last of all, and then waits for the job.
  const filters = (pid) => /Seccomp_filters:\t(\d+)/.exec(read(pid, 'status'))[1];
  await until(() => waiters().some((pid) => filters(pid) > filters('self')), 'a waiting process');
  const [command] = waiters();
  const [name] = fs.readdirSync(running.scratch);
  const joined = read(command, 'cgroup').split('\n').filter((line) => line.includes(`/ranproof-${name}`));
  assert.match(joined.map((line) => line.split(':')[1] || 'unified').sort().join(), /^(memory,pids|unified)$/);
  assert.match(read(command, 'comm'), /^ranproof-/);
  running.child.stdin.end(encodeJob('exec sleep 600'));
  await until(() => read(command, 'comm') === 'sleep\n', 'that process to become the command');
});

test('resources: swap is limited with memory', needs({ 'a cgroup': hasCgroup }), async (t) => {
  const running = start();
  t.after(() => running.child.kill() && running.closed);
  running.child.stdin.end(encodeJob({ sh: 'echo begun; sleep 600', memory: 64 * MiB }));
  await running.sees('begun');
  const settings = cgroupsOf(fs.readdirSync(running.scratch)[0])
    .flatMap((dir) => ['step/memory.swap.max', 'memory.memsw.limit_in_bytes'].map((f) => `${dir}/${f}`))
    .filter((file) => fs.existsSync(file));
  if (!settings.length && process.env.CI !== 'true') return t.skip('this kernel does not account for swap');
  assert.match(fs.readFileSync(settings[0], 'utf8'), /^(0|67108864)\n$/);
});

test('without a cgroup it refuses, and names the remedy', root, async () => {
  const { code, message, events } = await run('true', { ...asUser(), strict: true });
  assert.deepEqual([code, events.length], ['no_cgroup', 1]);
  assert.match(message, /`(systemd-run --user|docker run) .*`, or .* --allow-rlimits$/);
});

// A sanitizer's own memory is far more than such a limit, so only the optimized program can set it.
test('if allowed, rlimits stand in for a cgroup, and it says so', root, async () => {
  const memory = sanitized ? [] : [{ sh: 'exec probe allocate 512', memory: 64 * MiB }];
  const steps = [8, 7].map((count) => ({ sh: `exec probe fork ${count}`, processes: 8 }));
  const job = await run([...steps, ...memory], { ...asUser(), flags: withProbe });
  assert.deepEqual([job.isolation.limits, job.isolation.separate_user], ['rlimits', 'false']);
  const printed = job.steps.map((step) => step.stdout);
  assert.deepEqual(printed, ['EAGAIN\n', 'ok\n', ...memory.map(() => 'ENOMEM\n')]);
});

test('without namespaces it refuses, and names the remedy', needs({ unshare: which('unshare') }), async () => {
  // In a user namespace of the test's own, where one more is allowed and that is used up.
  const forbid = 'echo 1 > /proc/sys/user/max_user_namespaces; exec unshare --map-user=7 --map-group=7 "$@"';
  const under = ['unshare', '-Ur', 'sh', '-c', forbid, 'sh'];
  const dir = directory();
  const { code, message, events } = await run(`touch ${dir}/ran`, { under, program: copyOfSupervisor() });
  assert.deepEqual([code, events.length, fs.readdirSync(dir)], ['no_namespaces', 1, []]);
  assert.match(message, /^cannot create a user namespace: .*`.+`/);
});

test('root with no other uid to give refuses', needs({ unshare: which('unshare') }), async () => {
  host(['unshare', '-Ur', 'true']);
  assert.equal((await run('true', { under: ['unshare', '-Ur'], program: copyOfSupervisor() })).code, 'no_sandbox_user');
});
