// Whom the service takes for the runner of a run.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import test from 'node:test';

import { makeKey } from '../../simulators/github/oidc.js';
import { assertHas, cli, needsProgram, until, writeConfig } from '../../lib/harness.js';
import { startLive } from '../../lib/live.js';

const newCredential = () => randomBytes(32).toString('hex');

test('live output needs a public URL with TLS', async (t) => {
  for (const public_url of [undefined, 'http://ranproof.example']) {
    const file = writeConfig(t, { actions: { live: true }, public_url });
    assertHas(await cli(t, ['serve', '--config', file]), { status: 125, stderr: /actions.live.*public_url/ });
  }
});

test("a runner's token", needsProgram('curl'), async (t) => {
  const { gh, service, front, jobs, submit } = await startLive(t);
  const { oidc } = gh;
  // The real runners are kept out, so that the test can call in their place.
  front.meddle = () => 'refuse';
  const runs = [];
  for (const count of [1, 2]) {
    runs.push(await submit('sleep 600'));
    await service.watch(runs.at(-1), (now) => now.state === 'running' && jobs()[count - 1]?.runner);
  }
  const claims = (change, which = 0) => ({ ...oidc.claims(jobs()[which].runner, front.url), ...change });
  const post = (route, body, token) => service.call('POST', `/runners/${route}`, body, { token });
  const hello = (value, { credential = newCredential(), run = runs[0] } = {}) => post(`jobs/${run.id}/hello`, { value }, credential);
  const refusal = (detail) => ({ status: 401, json: { code: 'unauthorized', detail } });
  const now = Math.floor(Date.now() / 1000);

  for (const [name, value] of [
    ['exp', now - 120], ['exp', undefined], ['nbf', now + 120], ['aud', 'https://cloud.example'], ['aud', [front.url]],
    ['iss', 'https://issuer.example'], ['jti', undefined], ['repository_id', '1'], ['run_id', '1'], ['run_attempt', '2'],
    ['ref', 'refs/heads/main'], ['workflow_sha', '0'.repeat(40)], ['runner_environment', 'self-hosted'],
  ]) {
    await t.test(`is refused for its '${name}'`, async () => {
      assertHas(await hello(oidc.sign(claims({ [name]: value }))), refusal(new RegExp(`'${name}'`)));
    });
  }

  await t.test("is refused if it is another run's, unsigned, or signed by another key", async () => {
    assertHas(await hello(oidc.sign(claims({}, 1))), refusal(/not that of the run/));
    assertHas(await hello(oidc.sign(claims(), { alg: 'none' })), refusal(/RS256/));
    assertHas(await hello(oidc.sign(claims(), { alg: 'HS256' })), refusal(/RS256/));
    assertHas(await hello(oidc.sign(claims(), { privateKey: makeKey().privateKey })), refusal(/signature/));
    assertHas(await hello('a.b.c'), refusal(/JWT/));
  });

  const [token, credential] = [oidc.sign(claims()), newCredential()];

  await t.test('is accepted once, and the keys were fetched once', async () => {
    assertHas(await post('orders', '', credential), { status: 401 });
    assertHas(await hello(token, { credential }), { status: 200 });
    assertHas(await hello(token, { credential }), { status: 200 });
    assertHas(await hello(token), refusal(/already/));
    assertHas(await hello(oidc.sign(claims())), refusal(/already/));
    assert.equal(oidc.requests.filter((path) => path.endsWith('jwks')).length, 1);
  });

  await t.test('gives a credential for its own job alone, and for sound events', async () => {
    assertHas(await post(`jobs/${runs[1].id}/take`, '', credential), { status: 409 });
    assertHas(await post(`jobs/${runs[1].id}/events`, '1 job-ended\n', credential), { status: 409 });
    assertHas(await post(`jobs/${runs[0].id}/events`, 'nonsense\n', credential), { status: 400, json: { code: 'bad_events' } });
    assertHas(await service.call('GET', '/v1/runs', undefined, { token: credential }), { status: 401 });
    assertHas(await post('orders', '', service.token), { status: 401 });
  });

  await t.test('may be signed by a new key, though a made-up one causes only one fetch', async () => {
    oidc.rotate();
    assertHas(await hello(oidc.sign(claims({}, 1)), { run: runs[1] }), { status: 200 });
    const before = oidc.requests.length;
    assertHas(await hello(oidc.sign(claims(), { kid: 'a' })), refusal(/not the issuer's/));
    assertHas(await hello(oidc.sign(claims(), { kid: 'b' })), { status: 503 });
    assert.equal(oidc.requests.slice(before).filter((path) => path.endsWith('jwks')).length, 1);
  });

  for (const job of jobs()) job.cancel();
  await until(() => jobs().every((job) => job.status === 'completed'), 'the jobs to end');
});
