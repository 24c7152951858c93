// Warm runners, when a fetch fails or something other than the service answers.
import assert from 'node:assert/strict';
import test from 'node:test';

import { assertHas, branchesGone, makePause, needsProgram, until } from '../../lib/harness.js';
import { isAbout, startLive } from '../../lib/live.js';
import { configured, nextCheck } from '../../lib/pull-requests.js';

const withCurl = needsProgram('curl');

test('a warm runner', withCurl, async (t) => {
  const files = configured({ tasks: { test: 'grep good a.txt' }, pull_request: ['test'] });
  const { gh, repo, service, jobs, submit, run } = await startLive(t, { files });
  await run('true');

  await t.test('runs nothing if it cannot fetch, and tries again for the next job', async () => {
    repo.commit({ 'a.txt': 'two\n' });
    const fault = gh.inject('fetch', { status: 500, times: Infinity });
    assertHas(await run('cat a.txt'), { ending: 'not_started', stdout: '', reason: { code: 'fetch_failed' } });
    fault.remove();
    assertHas(await run('cat a.txt'), { stdout: 'two\n' });
  });

  await t.test('can be cancelled while it fetches', async () => {
    repo.commit({ 'a.txt': 'three\n' });
    const fault = gh.inject('fetch', { hang: true });
    const fetching = await submit('cat a.txt');
    await until(() => fault.hits, 'the fetch');
    await service.call('POST', `/v1/runs/${fetching.id}/cancel`);
    assertHas(await service.finish(fetching), { ending: 'cancelled', stdout: '' });
    assertHas(await run('cat a.txt'), { stdout: 'three\n' });
    assert.deepEqual(gh.callsTo('actions/cancel-workflow-run'), []);
  });

  await t.test("gives each of a pull request's commits its own check", async () => {
    const pull = repo.openPull({ user: 'writer', files: { 'a.txt': 'good\n' } });
    assertHas(await nextCheck(repo, pull, 1), { conclusion: 'success' });
    pull.push({ 'a.txt': 'bad\n' });
    assertHas(await nextCheck(repo, pull, 1), { conclusion: 'failure', output: { title: 'test failed' } });
  });

  assert.equal(jobs().length, 1);
});

test('a runner leaves the result to its log', withCurl, async (t) => {
  const { front, jobs, run, left } = await startLive(t);

  await t.test('if its orders are refused while events are on their way', async () => {
    const pause = makePause();
    let sent = false;
    front.meddle = async (call) => {
      if (isAbout('orders')(call)) return until(() => sent, 'events').then(() => ({ status: 403 }));
      if (!isAbout('events')(call)) return null;
      sent = true;
      await until(() => jobs()[0].logText().includes('not live (403)'), 'the refusal');
      return null;
    };
    const result = run(`${pause.command}; echo one`);
    await until(() => sent, 'the first events');
    await pause.release();
    assertHas(await result, { stdout: 'one\n', exit_code: 0 });
    await left(jobs()[0]);
    assert.equal(front.calls.filter(isAbout('events')).length, 1);
  });

  await t.test('if what it hears is no order', async () => {
    front.calls.length = 0;
    front.meddle = (call) => isAbout('orders')(call) && { status: 200, text: '<p>Back soon' };
    assertHas(await run('echo two'), { stdout: 'two\n', exit_code: 0 });
    await left(jobs()[1]);
    assert.equal(front.calls.filter(isAbout('orders')).length, 1);
  });
});

test('a runner is let go if its run ends while its token is checked', withCurl, async (t) => {
  const { gh, repo, service, jobs, submit } = await startLive(t, { actions: { log_timeout: '100ms' } });
  let answer;
  const serve = gh.oidc.serve.bind(gh.oidc);
  gh.oidc.serve = (request, response) => {
    if (request.url.endsWith('jwks')) answer = () => serve(request, response);
    else serve(request, response);
  };
  const running = await submit('sleep 600');
  await until(() => answer, 'a request for the keys');
  const logged = (text) => service.log().some((line) => Object.values(line).includes(text));
  jobs()[0].kill();
  await service.call('POST', `/v1/runs/${running.id}/cancel`);
  await service.finish(running);
  await branchesGone(repo);
  answer();
  await until(() => logged('runner gone'), 'the runner to be forgotten');
});
