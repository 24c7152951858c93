// Live output and warm runners on Actions, against the simulator.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import test from 'node:test';

import { assertHas, branchesGone, makePause, needsProgram, until } from '../../lib/harness.js';
import { isAbout, startLive } from '../../lib/live.js';
import { createWorkspace } from '../../lib/workspace.js';

const withCurl = needsProgram('curl');

/** Has the proxy do `fate` to the next call of that kind. */
function meddleOnce(front, action, fate) {
  front.meddle = (call) => {
    if (!isAbout(action)(call)) return null;
    front.meddle = () => {};
    return fate;
  };
}

test('one runner takes job after job', withCurl, async (t) => {
  const files = { '.gitignore': 'deps/\n' };
  const { gh, repo, service, front, jobs, submit, run, left } = await startLive(t, { files });

  await t.test('output arrives while the command runs, and a cancel needs no word to GitHub', async () => {
    const running = await submit('echo up; sleep 600');
    assertHas(await service.watch(running, (now) => now.stdout && now.live_output), { state: 'running', stdout: 'up\n' });
    await service.call('POST', `/v1/runs/${running.id}/cancel`);
    assertHas(await service.finish(running), { ending: 'cancelled', stdout: 'up\n', live_output: true });
    await branchesGone(repo);
    assert.deepEqual(gh.callsTo('actions/cancel-workflow-run'), []);
  });

  await t.test('the next job costs no write, and finds nothing of the last', async () => {
    const writes = gh.writes().length;
    await run('echo x | tee a.txt new ~/a /tmp/a /dev/shm/a; mkdir deps; sleep 600 &');
    assertHas(await run('cat a.txt; git status -s --ignored; find ~ /tmp /dev/shm -type f; grep -l slee[p] /proc/*/comm'), {
      stdout: 'one\n', live_output: true, html_url: /actions\/runs/,
    });
    assert.equal(gh.writes().length, writes);
  });

  await t.test('a command can find no token and no credential', async () => {
    const { stdout } = await run('cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; env; cat .git/config');
    const secrets = [
      front.calls[0].headers.authorization.slice('Bearer '.length),
      JSON.parse(front.calls[0].body).value,
      jobs()[0].runner.credential.token,
      jobs()[0].runner.identity.ACTIONS_ID_TOKEN_REQUEST_TOKEN,
    ];
    assert.match(stdout, /PATH=/);
    for (const secret of secrets) assert.ok(!`${stdout}${jobs()[0].logText()}`.includes(secret));
  });

  await t.test('another commit is fetched, whether a tip or in the past', async () => {
    const past = repo.commit({ 'a.txt': 'two\n' });
    repo.commit({ 'a.txt': 'three\n' });
    repo.commit({ 'a.txt': 'topic\n' }, { branch: 'topic', from: 'main' });
    assertHas(await run('cat a.txt', { ref: 'topic' }), { stdout: 'topic\n' });
    assertHas(await run('cat a.txt', { ref: past }), { stdout: 'two\n' });
  });

  await t.test('megabytes go each way exactly', async () => {
    const bytes = randomBytes(3 << 20);
    const done = await run('cat', { stdin_base64: bytes.toString('base64') });
    assert.ok(bytes.equals(await service.bytes(done, 'stdout')));
  });

  for (const action of ['take', 'events', 'orders']) {
    await t.test(`a lost reply to '${action}' repeats nothing`, async () => {
      meddleOnce(front, action, 'drop');
      const done = await run('echo once');
      assertHas(done, { stdout: 'once\n', exit_code: 0 });
      await run('true');
      assert.equal(jobs()[0].logText().split(`ranproof job ${done.id}`).length, 2);
    });
  }

  await t.test("a workspace's ignored files stay, for it alone", async () => {
    const [one, other] = await Promise.all([1, 2].map(() => createWorkspace(service, { repo: repo.fullName })));
    const sh = async (workspace, command) => (await workspace.run({ provider: 'actions', command })).stdout;
    await sh(one, 'mkdir deps; echo dep >deps/a; echo home >~/a; echo 1 >b; echo 2 >c; rm a.txt');
    await one.send('DELETE', '/files/c');
    assertHas(await run('ls'), { stdout: 'a.txt\n' });
    assert.equal(await sh(one, 'ls; cat deps/a ~/a b'), 'b\ndeps\ndep\nhome\n1\n');
    assert.equal(await sh(other, 'ls . ~'), '.:\na.txt\n\n/home/sandbox:\n');
  });

  await t.test('events resume after the service is killed', async () => {
    const pause = makePause();
    const count = (range) => `for i in $(seq ${range}); do echo $i; sleep 0.02; done`;
    const running = await submit(`${count('1 30')}; ${pause.command}; ${count('31 40')}`);
    await service.watch(running, (now) => now.stdout);
    await service.restart('SIGKILL');
    await pause.release();
    assertHas(await service.finish(running), {
      exit_code: 0, live_output: true, stdout: Array.from({ length: 40 }, (_, i) => `${i + 1}\n`).join(''),
    });
  });

  await t.test('all that took one job of Actions', () => assert.equal(jobs().length, 1));

  await t.test("an outside contributor's commit has a runner to itself", async () => {
    const pull = repo.openPull({ user: 'stranger', fork: true, files: { 'a.txt': 'theirs\n' } });
    assertHas(await run('cat a.txt', { ref: pull.headSha }), { stdout: 'theirs\n', live_output: true });
    assert.equal(jobs().length, 2);
    await left(jobs()[1]);
    assertHas(jobs()[0], { status: 'in_progress' });
  });

  await t.test('one that vanishes while idle costs a cold start', async () => {
    jobs()[0].kill();
    assertHas(await run('echo cold'), { stdout: 'cold\n', live_output: true });
    assert.equal(jobs().length, 3);
  });

  await t.test('one that vanishes in a job loses it', async () => {
    const running = await submit('echo up; sleep 600');
    await service.watch(running, (now) => now.stdout);
    jobs()[2].kill();
    await service.restart(undefined, { RANPROOF_ACTIONS_LOG_TIMEOUT: '100ms' });
    assertHas(await service.finish(running), { ending: 'lost', stdout: 'up\n' });
    assert.equal(jobs().length, 3);
  });
});

test('the log has what cannot be delivered', withCurl, async (t) => {
  const { front, jobs, run } = await startLive(t, { actions: { idle: '2s' }, dispatch: true });

  await t.test('of a warm job', async () => {
    assertHas(await run('echo first'), { live_output: true });
    front.meddle = (call) => isAbout('events')(call) && 'refuse';
    assertHas(await run('echo second; exit 3'), { stdout: 'second\n', exit_code: 3, live_output: false });
    assert.equal(jobs().length, 1);
  });

  await t.test('of a runner that never gets through', async () => {
    front.meddle = () => 'refuse';
    assertHas(await run('echo third'), { stdout: 'third\n', exit_code: 0, live_output: false });
  });
});

test('an idle runner leaves, and its whole life counts against the budget', withCurl, async (t) => {
  const { service, jobs, run, left } = await startLive(t, {
    actions: { idle: '300ms' }, github: { jobMinutes: 7 }, config: { limits: { daily_minutes: 7 } },
  });
  assertHas(await run('true'), { live_output: true });
  await left(jobs()[0]);
  assertHas(jobs()[0], { conclusion: 'success' });
  await until(() => service.log().some((line) => line.minutes === '7'), 'the bill');
  assert.match(await (await service.fetch('/metrics')).text(), /^ranproof_actions_billed_seconds_total 420$/m);
  assertHas(await run('true'), { reason: { code: 'over_budget' } });
});

test("a runner's minutes count while its first job runs", withCurl, async (t) => {
  const { service, submit } = await startLive(t);
  const minutes = async () => (await service.call('GET', '/v1/usage')).json.repos[0].minutes;
  const running = await submit('echo up; sleep 600');
  await service.watch(running, (now) => now.stdout && now.live_output);

  // The runner called five minutes ago, and is due to be charged.
  await service.stop('SIGKILL');
  await service.sql('UPDATE runners SET created_ms = created_ms - 300000');
  await service.sql("UPDATE work SET due_ms = 0 WHERE kind = 'runner'");
  await service.restart();
  await until(async () => await minutes() >= 6, 'the charge');
  await service.call('POST', `/v1/runs/${running.id}/cancel`);
  await service.finish(running);
  assert.ok(await minutes() >= 6, 'storing the run lowered its minutes');
});

test('a runner past its lifetime takes no more jobs', withCurl, async (t) => {
  const { jobs, run, left } = await startLive(t, { actions: { lifetime: '1ms' } });
  assertHas(await run('true'), { live_output: true });
  await left(jobs()[0]);
});
