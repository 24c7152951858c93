// Metrics, and the retention of mirrors. tests/unit/store/expiry.c has that of the store.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { assertHas, root, startApp, startService, until } from '../../lib/harness.js';

async function scrape(service) {
  const text = await (await service.fetch('/metrics', { token: null })).text();
  const samples = text.split('\n').filter((line) => /^\w/.test(line)).map((line) => line.split(' '));
  const figures = Object.fromEntries(samples.map(([name, value]) => [name, Number(value)]));
  assert.equal(Object.keys(figures).length, samples.length, 'a series is repeated');
  return { text, figures };
}

test('metrics follow the queue, endings and requests', async (t) => {
  const service = await startService(t, { limits: { local_jobs: 1 } });
  const queued = 'ranproof_runs{provider="namespace",state="queued"}';
  const cancelled = 'ranproof_run_endings_total{provider="namespace",ending="cancelled"}';
  assertHas((await scrape(service)).figures, { [queued]: 0, [cancelled]: 0 });

  await service.run({ command: 'false' });
  const runs = [];
  for (let i = 0; i < 3; i++) runs.push(await service.submit({ command: 'sleep 600' }));
  const busy = (await scrape(service)).figures;
  assertHas(busy, { [queued]: 2, 'ranproof_runs{provider="namespace",state="running"}': 1 });
  assert.ok(busy['ranproof_queue_age_seconds{provider="namespace"}'] > 0);

  for (const { id } of runs.reverse()) await service.call('POST', `/v1/runs/${id}/cancel?wait=60`);
  const { figures } = await until(async () => {
    const now = await scrape(service);
    return now.figures[cancelled] === 3 && now;
  }, 'the last ending to be counted');
  assertHas(figures, {
    [queued]: 0,
    'ranproof_run_endings_total{provider="namespace",ending="exited"}': 1,
    'ranproof_run_wait_seconds_count{provider="namespace"}': 2,
    'ranproof_run_duration_seconds_bucket{provider="namespace",le="7200"}': 4,
    'ranproof_run_duration_seconds_bucket{provider="namespace",le="+Inf"}': 4,
    'ranproof_http_requests_total{method="POST",route="/v1/runs",code="201"}': 4,
    'ranproof_http_request_duration_seconds_count{method="POST",route="/v1/runs"}': 4,
    'ranproof_http_request_duration_seconds_count{method="POST",route="/v1/runs/*/cancel"}': undefined,
  });
  assert.ok(figures.process_resident_memory_bytes > 1e6 && figures.process_open_fds > 3);
  assert.ok(Math.abs(figures.process_start_time_seconds - Date.now() / 1000) < 600);
});

test('metrics have minutes and quota, name no repository, and are documented', async (t) => {
  const { service } = await startApp(t, { config: { limits: { daily_minutes: 1 } } });
  const request = { repo: 'owner/project', command: 'true' };
  assertHas(await service.run(request), { exit_code: 0 });
  assertHas(await service.run(request), { reason: { code: 'over_budget' } });
  await service.call('GET', '/v1/repos/owner/project/tasks');
  await service.call('PATCH', '/owner/project');

  const { text, figures } = await scrape(service);
  assertHas(figures, { ranproof_actions_billed_seconds_total: 60, ranproof_over_budget_total: 1, ranproof_github_installations_limited: 0 });
  for (const [name, whole] of [['requests', 5000], ['writes', 450]]) {
    const left = figures[`ranproof_github_${name}_remaining`];
    assert.ok(left > whole / 2 && left < whole, `${left} ${name}`);
  }
  assert.doesNotMatch(text, /owner|project|PATCH|run_[0-9a-f]{8}/);
  const manual = fs.readFileSync(path.join(root, 'docs/guides/operations.md'), 'utf8');
  for (const [, name] of text.matchAll(/^# TYPE ranproof_(\w+)/gm)) assert.ok(manual.includes(`\`${name}\``), name);
});

test('an old mirror is removed once no job uses it, and fetched again when needed', async (t) => {
  const { gh, service } = await startApp(t, { config: { limits: { retention: '500ms' } } });
  const mirrors = () => fs.readdirSync(path.join(service.dataDir, 'runner/mirrors'));
  const run = async (repo) => (await service.call('POST', '/v1/runs?wait=60', { repo, provider: 'namespace', command: 'cat a.txt' })).json;
  gh.createRepo('owner/other', { files: { 'a.txt': 'other\n' }, private: true });

  const user = await service.submit({ repo: 'owner/project', provider: 'namespace', command: 'echo in; sleep 600' });
  await service.watch(user, (each) => each.stdout);
  const held = mirrors();
  assertHas(await run('owner/other'), { stdout: 'other\n' });
  await until(() => service.log().some((line) => line.message === 'mirror removed'), 'the younger mirror to go');
  assert.deepEqual(mirrors(), held);

  await service.call('POST', `/v1/runs/${user.id}/cancel`);
  await until(() => mirrors().length === 0, 'the other to go');
  assertHas(await run('owner/project'), { stdout: 'one\n' });
});
