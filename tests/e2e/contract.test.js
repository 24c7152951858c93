// One table of results that every provider must give. Each row is a way in which some other
// sandbox has been reported to get it wrong.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import path from 'node:path';
import test from 'node:test';

import {
  assertHas, defer, isRoot, killBelow, startApp, startService, tempDir, unless, until,
} from './harness.js';

const needsCgroup = { skip: unless(isRoot, 'limits on memory and processes need root here') };

const tasks = {
  linger: { run: "setsid sh -c 'sleep 2; touch late' & sleep 30", timeout: '1s' },
  look: 'sleep 2; ls late',
};

/** A runner that sends a passing step, and hangs up before it has ended the job. */
async function startAbruptRunner(t) {
  const socket = path.join(tempDir(t), 'runner.sock');
  const server = net.createServer((connection) => {
    connection.resume().end('1 job-started version=1\n2 step-started step=0\n' +
      '3 output step=0 stream=stdout size=5\nkept\n\n' +
      '4 step-ended step=0 ending=exited status=0 ms=1\n5 job-en');
  });
  await once(server.listen(socket), 'listening');
  defer(t, () => server.close());
  return socket;
}

const providers = {
  async namespace(t) {
    const service = await startService(t, { tasks });
    return {
      service,
      source: {},
      async sever(run) {
        await service.watch(run, ({ stdout }) => stdout === 'a\n');
        assert.ok(killBelow(service.pid, /ranproof-supervisor/));
      },
      async runWithBrokenTail(subtest, request) {
        const sandbox = { runner_socket: await startAbruptRunner(subtest) };
        return (await startService(subtest, { sandbox })).run(request);
      },
    };
  },

  async actions(t) {
    const { gh, repo, service } = await startApp(t, {
      files: { '.github/ranproof.yml': JSON.stringify({ tasks }) },
      github: { masks: ['{'] },
      config: { actions: { log_timeout: '1s' }, limits: { writes_per_minute: 1000 } },
    });
    const source = { repo: repo.fullName };
    const jobOf = ({ id }) => repo.workflowRuns().find((run) => run.branch.endsWith(id))?.jobs[0];
    // How "a\n" looks among a log's frames, once their headings and spaces are gone.
    const printed = (job) => job?.logText().replace(/^.* = |\s/gm, '').includes('3d320a610a0a');
    return {
      service,
      source,
      async sever(run) {
        await until(() => printed(jobOf(run)), 'the first line');
        jobOf(run).kill();
      },
      runWithBrokenTail(subtest, request) {
        const fault = gh.inject('log', { dropTail: true, times: Infinity });
        defer(subtest, () => fault.remove());
        return service.run({ ...source, ...request });
      },
    };
  },
};

const cases = {
  async 'a timeout ends children that left the session'({ run }) {
    const { steps } = await run({ tasks: ['linger', 'look'] });
    assertHas(steps[0], { ending: 'timed_out', exit_code: null });
    assertHas(steps[1], { ending: 'exited', exit_code: 2, stderr: /No such file/ });
  },

  async 'a background process does not hold the step open'({ run }) {
    const result = await run({ command: 'sleep 300 & echo done', timeout_ms: 100_000 });
    assertHas(result, { ending: 'exited', exit_code: 0, stdout: 'done\n' });
  },

  async 'a stream that stops early is lost, and is not run again'({ service, source, sever }) {
    const run = await service.submit({ ...source, command: 'echo a; sleep 50; exit 3' });
    await sever(run);
    assertHas(await service.finish(run), { ending: 'lost', exit_code: null, stdout: 'a\n' });
    const events = await service.allEvents(run);
    assert.equal(events.filter(({ name }) => name === 'step-started').length, 1);
  },

  async 'a known result survives a broken end of the stream'({ runWithBrokenTail }, t) {
    const result = await runWithBrokenTail(t, { command: 'echo kept' });
    assertHas(result, { ending: 'exited', exit_code: 0, stdout: 'kept\n' });
  },

  async 'an exit code, a signal and a timeout are told apart'({ run }) {
    assertHas(await run({ command: 'exit 137' }), { ending: 'exited', exit_code: 137, signal: null });
    assertHas(await run({ command: 'kill -KILL $$' }), { ending: 'signaled', exit_code: null, signal: 9 });
    assertHas(await run({ command: 'sleep 9', timeout_ms: 1000 }),
      { ending: 'timed_out', exit_code: null, signal: null, reason: { message: /timeout/ } });
    assertHas(await run({ command: ['no-such-program'] }), { ending: 'exited', exit_code: 127 });
  },

  'so are the limits on memory and on processes': Object.assign(async ({ run }) => {
    const hungry = { command: ['python3', '-c', 'b"x"*(512<<20)'], memory_bytes: 64 << 20 };
    assertHas(await run(hungry), { ending: 'out_of_memory', exit_code: null, reason: { message: /raise the limit/ } });
    const crowd = { command: 'for i in $(seq 99); do sleep 9 & done; wait', processes: 16 };
    assertHas(await run(crowd), { ending: 'too_many_processes', exit_code: null });
  }, { options: needsCgroup }),

  async 'a result outlives its sandbox and the service'({ run, service }) {
    const before = await run({ command: 'echo kept' });
    assertHas(before, { exit_code: 0, stdout: 'kept\n' });
    await service.restart('SIGKILL');
    assert.deepEqual(await service.finish(before), before);
  },

  async 'the streams stay apart, and survive a timeout'({ run }) {
    const result = await run({ command: 'printf A; printf B >&2; sleep 9', timeout_ms: 1000 });
    assertHas(result, { ending: 'timed_out', stdout: 'A', stderr: 'B' });
  },

  async 'long output keeps its head and tail, and the command runs on'({ run, service }) {
    const command = 'seq 1 1000000; echo FAIL >&2; exit 1';
    const lines = Array.from({ length: 1_000_000 }, (_, i) => `${i + 1}\n`).join('');
    const expected = {
      exit_code: 1, stdout_bytes: 6_888_896, stderr: 'FAIL\n', truncated: true,
      stdout: /^1\n2\n3\n[^]*\n999999\n1000000\n$/,
    };
    const whole = await run({ command });
    assertHas(whole, expected);
    assert.ok(Buffer.byteLength(whole.stdout) <= 65536);
    assert.ok((await service.bytes(whole, 'stdout')).equals(Buffer.from(lines)));

    const capped = await run({ command, max_output_bytes: 2000 });
    assertHas(capped, expected);
    assert.equal(String(await service.bytes(capped, 'stdout')), lines.slice(0, 1000) + lines.slice(-1000));
  },

  async 'bytes that are not text come back exactly'({ run, service }) {
    const result = await run({ command: "printf 'a\\000b\\377\\r\\nc'" });
    assertHas(result, { stdout: 'a\0b\ufffd\r\nc', stdout_bytes: 7, truncated: false });
    assert.equal((await service.bytes(result, 'stdout')).toString('hex'), '610062ff0d0a63');
    const every = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
    const copied = await run({ command: ['cat'], stdin_base64: every.toString('base64') });
    assert.deepEqual(await service.bytes(copied, 'stdout'), every);
  },

  async 'masking does not touch the output'({ run }) {
    assertHas(await run({ command: 'echo \'{"a":1}\'' }), { exit_code: 0, stdout: '{"a":1}\n' });
  },

  async 'printed commands and results are only text'({ run }) {
    const stdout = ['::error::x', '##[error]y', '::add-mask::0', 'ranproof: end 0 0 00000000',
      '\rranproof: end 0 0 00000000', '9 step-ended step=0 ending=exited status=0 ms=1', ''].join('\n');
    assertHas(await run({ command: 'cat; exit 1', stdin: stdout }), { ending: 'exited', exit_code: 1, stdout });
  },

  async 'output is labelled and in order, and live unless it says otherwise'({ service, source }) {
    const script = 'echo 1; sleep 0.5; echo 2 >&2; sleep 0.5; echo 3';
    const live = (await service.run({ ...source, command: 'true' })).live_output;
    const run = await service.submit({ ...source, command: live ? `${script}; sleep 60` : script });
    const seen = [];
    for await (const { name, data } of service.events(run)) {
      if (name === 'output') seen.push(`${data.stream} ${data.text}`);
      if (live && name === 'output' && seen.length === 3) await service.call('POST', `/v1/runs/${run.id}/cancel`);
    }
    assert.deepEqual(seen, ['stdout 1\n', 'stderr 2\n', 'stdout 3\n']);
    assert.equal((await service.finish(run)).ending, live ? 'cancelled' : 'exited');
  },
};

for (const [name, startProvider] of Object.entries(providers)) {
  test(`the result contract on ${name}`, async (t) => {
    const provider = await startProvider(t);
    provider.run = async (request) => {
      const result = await provider.service.run({ ...provider.source, ...request });
      assertHas(result, { provider: name, isolation: { sandbox: 'namespaces', seccomp: true } });
      return result;
    };
    for (const [title, check] of Object.entries(cases)) {
      await t.test(title, check.options ?? {}, (subtest) => check(provider, subtest));
    }
  });
}
