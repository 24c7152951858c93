// `ranproof token list` and `revoke`, beside a running service.
import assert from 'node:assert/strict';
import test from 'node:test';

import { assertHas, cli, startService, until } from '../../lib/harness.js';

test('a token is listed without its secret, and stops working when it is revoked', async (t) => {
  const service = await startService(t);
  const token = (...args) => cli(t, ['token', ...args, '--config', service.file]);
  const status = async (secret) => (await service.call('GET', '/v1/runs', undefined, { token: secret })).status;
  const twin = await service.createToken('exec');
  const bot = (await token('create', '--name', 'bot', '--scope', 'tasks', '--repo', 'acme/*')).stdout.trim();
  const { tokens } = JSON.parse((await token('list', '--json')).stdout);
  assertHas(tokens[2], { id: /^tok_/, name: 'bot', scopes: ['tasks'], repos: ['acme/*'], created_at: /^20/ });
  assertHas(await token('list'), { stdout: /^TOKEN .*\n.* admin +all\n.* exec +none\ntok_\w+ +bot +20\S+ +tasks +acme\/\*\n$/ });

  assertHas(await token('revoke', 'bto'), { status: 125, stderr: /did you mean 'bot'/ });
  assertHas(await token('revoke', 'test'), { status: 125, stderr: /2 tokens are called 'test'/ });
  assert.deepEqual(await Promise.all([bot, twin, service.token].map(status)), [200, 200, 200]);
  assertHas(await token('revoke', 'bot'), { status: 0, stdout: `revoked ${tokens[2].id} (bot)\n` });
  assertHas(await token('revoke', twin), { status: 0, stdout: `revoked ${tokens[1].id} (test)\n` });
  assertHas(await token('revoke', twin), { status: 125, stderr: /^ranproof: that token is not known, or is already revoked\n$/ });
  assert.deepEqual(await Promise.all([bot, twin, service.token].map(status)), [401, 401, 200]);
  assertHas(await token('revoke', tokens[0].id), { status: 0 });
  assert.equal(await status(service.token), 401);
});

test('a revoked token hears no more, and what it left waiting never starts', async (t) => {
  const service = await startService(t, { limits: { local_jobs: 1 } });
  const [token, asker] = [await service.createToken('exec'), await service.createToken('exec:ask')];
  const running = await service.submit({ command: 'echo begun; sleep 600' }, { token });
  await service.watch(running, (run) => run.stdout);
  const queued = await service.submit({ command: 'echo queued' }, { token });
  const asked = await service.submit({ command: 'echo asked' }, { token: asker });

  const { headers, json } = await service.call('POST', '/v1/session', undefined, { token });
  const session = { cookie: headers.get('set-cookie').split(';')[0], authorization: `Session ${json.proof}` };
  const waited = service.call('GET', `/v1/runs/${running.id}?wait=60`, undefined, { token });
  // On a connection that is to close, fetch takes a stream that was cut for a whole one.
  const streams = [{ authorization: `Bearer ${token}` }, session]
    .map((each) => assert.rejects(service.allEvents(running, { ...each, connection: 'keep-alive' }), /terminated/));
  await until(async () => /^ranproof_http_requests_open 4$/m.test(await (await service.fetch('/metrics')).text()), 'the three requests');

  for (const secret of [token, asker]) assertHas(await cli(t, ['token', 'revoke', secret, '--config', service.file]), { status: 0 });
  await service.call('POST', `/v1/runs/${running.id}/cancel`);
  await until(async () => (await service.call('POST', `/v1/runs/${asked.id}/approve`)).status !== 503, 'a decision');
  assertHas(await waited, { status: 401, json: { detail: /revoked/ } });
  await Promise.all(streams);
  for (const run of [queued, asked]) assertHas(await service.finish(run), { ending: 'cancelled', reason: { code: 'token_revoked' }, stdout: '' });
});
