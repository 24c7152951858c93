// Requests from an exec:ask token wait for someone else's consent.
import assert from 'node:assert/strict';
import test from 'node:test';

import { assertHas, cli, startApp, startService } from '../../lib/harness.js';

async function withTokens(service, ...repos) {
  const [asker, approver] = [await service.createToken('exec:ask', ...repos), await service.createToken('approve', ...repos)];
  return {
    asker,
    approver,
    ask: (request) => service.submit(request, { token: asker }),
    decide: ({ id }, action, body, token = approver) => service.call('POST', `/v1/runs/${id}/${action}`, body, { token }),
  };
}

test('approvals', async (t) => {
  const service = await startService(t, { tasks: { hello: 'echo hello' } });
  const { asker, approver, ask, decide } = await withTokens(service);

  await t.test('a task needs none', async () => {
    assertHas(await service.finish(await ask({ tasks: ['hello'] })), { stdout: 'hello\n', approval: null });
  });

  await t.test('a command waits, across a restart, showing all that would run', async () => {
    const request = { command: ['sh', '-c', 'echo $A'], env: { A: 'b' }, allow_hosts: ['a.example'] };
    const run = await ask(request);
    await service.restart('SIGKILL');
    const { json } = await service.call('GET', `/v1/runs/${run.id}?wait=1`, undefined, { token: approver });
    assertHas(json, {
      state: 'awaiting_approval', stdout: '',
      approval: { request, provider: 'namespace', hosts: ['a.example'], digest: /^[0-9a-f]{64}$/, decision: null },
    });
    assertHas(await decide(run, 'approve', { digest: '0'.repeat(64) }), { status: 409, json: { code: 'digest_mismatch' } });
    assertHas(await decide(run, 'approve?wait=30', { digest: json.approval.digest }),
      { status: 200, json: { stdout: 'b\n', approval: { decision: 'approved', decided_by: /^test \(tok_/ } } });
    assertHas(await decide(run, 'deny'), { status: 409, json: { code: 'not_waiting' } });
  });

  await t.test('a denied run ends not_started', async () => {
    assertHas((await decide(await ask({ command: 'echo no' }), 'deny')).json,
      { state: 'done', ending: 'not_started', stdout: '', reason: { code: 'denied' } });
  });

  await t.test('only another token with the scope can approve', async () => {
    const made = await cli(t, ['token', 'create', '--config', service.file, '--name', 'both', '--scope', 'exec:ask', '--scope', 'approve']);
    const both = made.stdout.trim();
    const run = await service.submit({ command: 'true' }, { token: both });
    assertHas(await decide(run, 'approve', undefined, both), { status: 403, json: { detail: /its own/ } });
    assertHas(await decide(run, 'approve', undefined, await service.createToken('exec')), { status: 404 });
    assertHas(await decide(await ask({ command: 'true' }), 'approve', undefined, asker), { status: 403 });
    assertHas(await decide(run, 'cancel'), { status: 404 });
    assertHas((await decide(run, 'cancel?wait=9', undefined, both)).json, { ending: 'cancelled', approval: { decision: 'withdrawn' } });
  });

  await t.test('an approver sees what waits, and no other run', async () => {
    const { json } = await service.call('GET', '/v1/runs', undefined, { token: approver });
    assert.deepEqual(json.runs.map(({ state }) => state), ['awaiting_approval']);
    const other = await service.run({ command: 'true' });
    assertHas(await service.call('GET', `/v1/runs/${other.id}`, undefined, { token: approver }), { status: 404 });
  });

  await t.test('from the command line', async () => {
    const env = { RANPROOF_URL: service.url, RANPROOF_TOKEN: approver };
    const runs = [await ask({ command: 'echo \u001b[2K\u202e' }), await ask({ command: 'true' })];
    assertHas(await cli(t, ['approve'], { env }), { stdout: /command +\["sh", "-c", "echo \\u001B\[2K\\u202E"\]/ });
    assertHas(await cli(t, ['approve', runs[0].id], { env }), { status: 0, stdout: /provider +"namespace"[^]*Approved/ });
    assertHas(await cli(t, ['approve', runs[1].id, '--deny'], { env }), { status: 0, stdout: /Denied/ });
    assert.deepEqual(await Promise.all(runs.map(async (run) => (await service.finish(run)).ending)), ['exited', 'not_started']);
  });

  await t.test('the record outlives the runs', async () => {
    await service.stop();
    await service.start({ RANPROOF_LIMITS_RETENTION: '1ms' });
    const { json } = await service.call('GET', '/v1/approvals?all', undefined, { token: approver });
    assert.deepEqual(json.approvals.map(({ decision }) => decision), ['denied', 'approved', null, 'withdrawn', 'denied', 'approved']);
    assertHas(json.approvals.at(-1), { request: { env: { A: 'b' } }, digest: /^\w{64}$/, requested_by: /tok_/ });
    assertHas(await service.call('GET', '/v1/approvals', undefined, { token: asker }), { status: 403 });
  });
});

test('an approval expires', async (t) => {
  const service = await startService(t, { approvals: { timeout: '200ms' } });
  const { ask, decide } = await withTokens(service);
  const run = await ask({ command: 'true' });
  assertHas(await service.finish(run), { ending: 'not_started', reason: { code: 'approval_expired' }, approval: { decision: 'expired' } });
  assertHas(await decide(run, 'approve', undefined, service.token), { status: 409 });
});

test('the operator can waive it for a provider, but not for the network', async (t) => {
  const service = await startService(t, { approvals: { waive: ['namespace'] }, tasks: { fetch: { run: 'true', allow_hosts: ['*'] } } });
  const { ask } = await withTokens(service);
  assertHas(await service.finish(await ask({ command: 'echo a' })), { stdout: 'a\n', approval: { decision: 'waived' } });
  assertHas(await ask({ command: 'echo a', allow_hosts: ['*'] }), { state: 'awaiting_approval' });
  assertHas(await ask({ tasks: ['fetch'], env: { A: 'b' } }), { state: 'awaiting_approval' });
});

test('on a repository, what is approved is one commit', async (t) => {
  const { gh, repo, service } = await startApp(t);
  const { ask, decide } = await withTokens(service, 'owner/*');
  const request = { repo: repo.fullName, command: 'cat a.txt' };
  const run = await ask(request);
  const { approval } = await service.watch(run, (each) => each.approval.digest);
  assertHas(approval, { commit: repo.sha(), provider: 'actions' });
  repo.commit({ 'a.txt': 'unseen\n' });
  assert.deepEqual(gh.writes(), []);
  assertHas(await decide(run, 'approve', undefined, await service.createToken('approve', 'other/*')), { status: 404 });
  assertHas((await decide(run, 'approve?wait=60')).json, { stdout: 'one\n' });

  gh.inject('repos/get-commit', { delayMs: 300 });
  assertHas((await decide(await ask(request), 'approve?wait=60')).json, { stdout: 'unseen\n' });
});

test('the CLI lists more than a page of them', async (t) => {
  const service = await startService(t);
  const { approver, ask } = await withTokens(service);
  const runs = await Promise.all(Array.from({ length: 101 }, () => ask({ command: 'true' })));
  const { stdout } = await cli(t, ['approve'], { env: { RANPROOF_URL: service.url, RANPROOF_TOKEN: approver } });
  assert.deepEqual(stdout.match(/^run_\w+$/gm).sort(), runs.map(({ id }) => id).sort());
});
