// Steps: how they end, when they run, and what goes in and out with them.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { test } from 'node:test';

import { childrenOf, needs, tempDir } from '../lib/harness.js';
import {
  MiB, directory, encodeJob, hasCgroup, outputOf, run, runStep, start, supervisor, withProbe,
} from './supervisor.js';

const cgroup = needs({ 'a cgroup': hasCgroup });
const FOR_EVER = 'echo begun; exec sleep 600';

test('a job reports its isolation, then each step in order', async () => {
  const { events, isolation, code } = await run(['echo a', 'true']);
  assert.deepEqual(
    events.map((event) => event.kind),
    ['job-started', 'step-started', 'output', 'step-ended', 'step-started', 'step-ended', 'job-ended'],
  );
  assert.equal(isolation.sandbox, 'namespaces');
  assert.equal(isolation.seccomp, 'true');
  assert.match(isolation.limits, /^(cgroup-v[12]|rlimits)$/);
  assert.equal(code, undefined);
});

test('an exit code, a signal and a timeout are told apart', async () => {
  const { results } = await run(['exit 137', 'kill -KILL $$', { sh: 'sleep 600', 'timeout-ms': 50 }]);
  assert.deepEqual(results, ['exited 137', 'signaled 9', 'timed_out timed_out']);
});

test('running out of memory is an ending, even in a child that nobody misses', cgroup, async (t) => {
  const steps = [
    'exec probe allocate 512',
    'probe allocate 512; exit 0',
    'probe allocate 512; sleep 600',
    'head -c 512M /dev/zero > /tmp/big',
    'probe allocate 16; head -c 100M /dev/zero > on-disk',
  ].map((sh) => ({ sh, memory: 64 * MiB }));
  // Debian 13 keeps /tmp in memory, where the last step's file would count too.
  const { results } = await run(steps, { flags: withProbe, scratch: tempDir(t, {}, '/var/tmp') });
  assert.deepEqual(results, [...Array(4).fill('out_of_memory out_of_memory'), 'exited 0']);
});

test('a refused fork ends a step that fails, and is noted on one that copes', cgroup, async () => {
  const steps = ['probe fork 50; exit 1', 'exec probe fork 8', 'exec probe fork 7'];
  const { results } = await run(steps.map((sh) => ({ sh, processes: 8 })), { flags: withProbe });
  assert.deepEqual(results, [
    'too_many_processes too_many_processes',
    'exited 0 too_many_processes',
    'exited 0',
  ]);
});

test('a missing program exits 127, and one that cannot be run 126', async () => {
  const { results, steps } = await run([{ arg: 'no-such' }, { arg: './f', put: { f: 'text' } }]);
  assert.deepEqual(results, ['exited 127', 'exited 126']);
  assert.equal(steps[0].stderr, 'ranproof: no-such: not found\n');
  assert.equal(steps[1].stderr, 'ranproof: ./f: Permission denied\n');
});

test('every process ends with its step, whatever session it is in', async () => {
  const { results, steps } = await run([
    { sh: "setsid sh -c 'while :; do echo x >> beat; done' & sleep 600", 'timeout-ms': 200 },
    "setsid sh -c 'while :; do echo x >> beat; done' & echo done",
    'rm -f beat; sleep 0.2; ls',
  ]);
  assert.deepEqual(results, ['timed_out timed_out', 'exited 0', 'exited 0']);
  assert.deepEqual([steps[1].stdout, steps[2].stdout], ['done\n', '']);
});

test('conditions decide which steps run', async () => {
  const { results, steps } = await run([
    'true',
    'false',
    { sh: 'true', if: ['ok:s0', 'failed:s1'] },
    { sh: 'true', if: ['ok:s0', 'ok:s1'] },
    { sh: 'true', if: 'failed:s0' },
    { sh: 'true', if: 'failed:s3' },
    { sh: 'true', if: 'ok:s3' },
  ]);
  const skipped = Array(4).fill('not_started skipped');
  assert.deepEqual(results, ['exited 0', 'exited 1', 'exited 0', ...skipped]);
  assert.equal(steps[3].events.length, 1);
  assert.equal(steps[3].message, "skipped, because 's1' did not pass");
});

test('nothing runs after a setup step that failed', async () => {
  const { results } = await run([{ sh: 'exit 3', setup: true }, { sh: 'true', if: 'failed:s0' }]);
  assert.deepEqual(results, ['exited 3', 'not_started skipped']);
});

test('a step starts in its dir, and not at all if that is missing', async () => {
  const { steps } = await run(['mkdir -p a/b', { sh: 'pwd', dir: 'a/b' }, { sh: 'pwd', dir: 'c' }]);
  assert.equal(steps[1].stdout, '/workspace/a/b\n');
  assert.deepEqual([steps[2].result, steps[2].started], ['not_started no_such_dir', false]);
});

test("the job's timeout ends the running step and starts no more", async () => {
  const { results, code } = await run(['sleep 600', 'true'], { job: { 'timeout-ms': 1000 } });
  assert.deepEqual(results, ['timed_out job_timed_out', 'not_started job_timed_out']);
  assert.equal(code, 'job_timed_out');
});

for (const [how, cancel] of Object.entries({
  SIGINT: (child) => child.kill('SIGINT'),
  SIGTERM: (child) => child.kill('SIGTERM'),
  'the end of the lifeline': (child) => child.stdin.end(),
})) {
  test(`${how} cancels the job, and keeps the output so far`, async () => {
    const running = start({ flags: ['--lifeline'] });
    running.child.stdin.write(encodeJob([FOR_EVER, 'true']));
    await running.sees('begun');
    cancel(running.child);
    const { results, steps, code } = await running.ended();
    assert.deepEqual([...results, code], ['cancelled', 'cancelled', 'cancelled']);
    assert.deepEqual([steps[0].stdout, steps[1].started], ['begun\n', false]);
    assert.deepEqual(fs.readdirSync(running.scratch), []);
  });
}

test('a sandbox that is killed from outside is lost, and never a pass', async () => {
  const running = start();
  running.child.stdin.end(encodeJob([FOR_EVER, { sh: 'true', if: 'failed:s0' }, 'true']));
  await running.sees('begun');
  process.kill(childrenOf(running.child.pid)[0], 'SIGKILL');
  const { results } = await running.ended();
  assert.deepEqual(results, ['lost sandbox_died', 'not_started skipped', 'exited 0']);
});

test("a step's environment lies over the flags', which lies over the defaults", async () => {
  const flags = ['--env', 'A=flag', '--env', 'B=flag', '--env', 'CI=flag', '--path', '/flag'];
  const step = { sh: 'echo $A $B $CI $PATH', env: ['B=first', 'B=step'], path: ['/one', '/two'] };
  assert.match(await outputOf(step, { flags }), /^flag step flag \/one:\/two:\/flag:\/usr\/local/);
});

test('input of any size arrives, and need not be read', async () => {
  const stdin = randomBytes(MiB);
  const { steps, results } = await run([{ sh: 'cat', stdin }, { sh: 'true', stdin }, 'cat']);
  assert.deepEqual(results, Array(3).fill('exited 0'));
  assert.ok(steps[0].bytes.equals(stdin));
  assert.equal(steps[2].stdout, '');
});

test('files are put with their parents, and replace what would divert them', async () => {
  const { steps } = await run([
    'echo kept > target; ln -s target link; mkfifo fifo; echo old > tool; chmod +x tool',
    {
      sh: 'cat a/b/c link fifo target /tmp/t; ./tool',
      put: { 'a/b/c': '1', link: '2', fifo: '3', '/tmp/t': '4', tool: 'echo 5' },
    },
    { sh: 'true', put: { '/usr/file': '' } },
  ]);
  assert.equal(steps[1].stdout, '123kept\n45\n');
  assert.deepEqual([steps[2].result, steps[2].started], ['not_started put_failed', false]);
});

test('a link or a FIFO that cannot be replaced is not written through', { timeout: 30_000 }, async (t) => {
  const running = start();
  t.after(() => running.child.kill('SIGKILL'));
  running.child.stdin.end(encodeJob([
    'echo kept > target; mkdir shut; mkfifo shut/fifo; ln -s ../target shut/link; chmod 555 shut',
    { sh: 'true', put: { 'shut/link': 'changed' } },
    { sh: 'true', put: { 'shut/fifo': 'unread' } },
    'cat target',
  ]));
  const { results, steps } = await running.ended();
  assert.deepEqual(results.slice(1, 3), Array(2).fill('not_started put_failed'));
  assert.equal(steps[3].stdout, 'kept\n');
});

test('regular files are collected, after a failure or a timeout too', async () => {
  const make = `mkdir -p r/x/y r/dir.xml; cd r; printf b > b.xml; : > a.xml; printf c > x/y/c.xml
    mkfifo fifo.xml; ln -s /dev/zero zero.xml; ln -s . loop; truncate -s 33M big.xml; exit 1`;
  const { steps } = await run([
    { sh: make, collect: ['r/*.xml', 'r/b.xml', 'none/*'] },
    { sh: 'sleep 600', 'timeout-ms': 50, dir: 'r', collect: '**/c.xml' },
  ]);
  assert.deepEqual([...steps[0].files], [
    ['r/a.xml', { bytes: 0, data: '' }],
    ['r/b.xml', { bytes: 1, data: 'b' }],
    ['r/big.xml', { bytes: 33 * MiB, data: '' }],
  ]);
  assert.deepEqual([...steps[1].files], [['x/y/c.xml', { bytes: 1, data: 'c' }]]);
});

test('collecting says so when it gives up', async () => {
  const step = await runStep({ sh: 'cd /tmp; seq 4097 | xargs touch', collect: '/tmp/*' });
  assert.deepEqual([step.result, step.files.size], ['exited 0 collect_incomplete', 4096]);
});

for (const [what, text, message] of [
  ['an unknown key', encodeJob({ sh: 'true', network: 'none' }), /unknown key 'network'/],
  ['no end', encodeJob('true').slice(0, -4), /cut off/],
  ['a bad host', encodeJob({ sh: 'true', 'allow-host': 'a*b' }), /'a\*b' is not a host pattern/],
  ['a commit and no source', encodeJob('true', { commit: 'a'.repeat(40) }), /no repository/],
]) {
  test(`a job with ${what} is refused`, async () => {
    const running = start();
    running.child.stdin.end(text);
    const job = await running.ended();
    assert.deepEqual([job.events.length, job.code], [1, 'bad_job']);
    assert.match(job.message, message);
  });
}

test('the supervisor never chooses how to confine', () => {
  for (const flags of [[], ['--confine', 'none'], ['--confine']]) {
    const { status, stdout } = spawnSync(supervisor, ['--scratch', directory(), ...flags]);
    assert.deepEqual([status, stdout.length], [2, 0]);
  }
});
