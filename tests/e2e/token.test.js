// `ranproof token list` and `revoke`, beside a running service.
import assert from 'node:assert/strict';
import test from 'node:test';

import { assertHas, cli, startService } from './harness.js';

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
