// The HTTP API, on the namespace provider.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import test from 'node:test';

import { assertHas, makePause, readTree, startApp, startService } from '../../lib/harness.js';

const tasks = {
  install: 'echo installed > state',
  build: { run: 'cat state; echo $GREETING', env: { GREETING: 'built' } },
  broken: 'echo oops >&2; false; echo unreachable',
  after: { run: 'true', needs: ['broken'] },
};

async function rawRequest(service, text) {
  const { hostname, port } = new URL(service.url);
  const socket = net.connect(port, hostname).setEncoding('utf8');
  socket.write(text);
  const [reply] = await once(socket, 'data');
  socket.destroy();
  return reply;
}

test('runs', async (t) => {
  const service = await startService(t, { tasks });

  await t.test('POST with ?wait gives 201 and the whole run', async () => {
    const request = { command: 'cat; echo $A >&2', stdin: 'in\0put', env: { A: 'b=c' }, metadata: { pr: 7 } };
    const { status, json } = await service.call('POST', '/v1/runs?wait=30', request);
    assert.equal(status, 201);
    assertHas(json, {
      id: /^run_/, state: 'done', provider: 'namespace', commit: null, ending: 'exited', exit_code: 0,
      signal: null, reason: null, stdout: 'in\0put', stderr: 'b=c\n', stdout_bytes: 6, stderr_bytes: 4,
      truncated: false, verdicts: [], live_output: true, html_url: null, preview_url: null, metadata: { pr: 7 },
    });
    assertHas(json.steps[0], { fix: null, exit_code: 0, contacted_hosts: [], denied_hosts: [] });
  });

  await t.test('a wait that runs out gives the run so far', async () => {
    const { json } = await service.call('POST', '/v1/runs?wait=1', { command: 'echo so far; sleep 100' });
    assertHas(json, { state: /queued|running/, ending: null, exit_code: null });
    await service.watch(json, ({ stdout }) => stdout);
    assertHas((await service.call('POST', `/v1/runs/${json.id}/cancel?wait=30`)).json,
      { state: 'done', ending: 'cancelled', stdout: 'so far\n' });
  });

  await t.test('tasks run after install, and whether or not another failed', async () => {
    const run = await service.run({ tasks: ['after', 'build'] });
    assertHas(run, { ending: 'exited', exit_code: 1, stdout: '', stderr: 'oops\n', step: 1 });
    assert.deepEqual(run.steps.map(({ name, ending }) => `${name} ${ending}`),
      ['install exited', 'broken exited', 'after not_started', 'build exited']);
    assert.equal(String(await service.bytes(run, 'stderr')), 'oops\n');
    assert.equal(String(await service.bytes(run, 'stdout?step=3')), 'installed\nbuilt\n');
    assertHas(await service.call('GET', `/v1/runs/${run.id}/stdout?step=4`), { status: 404 });
  });

  await t.test('events resume after Last-Event-ID', async () => {
    const pause = makePause();
    const started = await service.submit({ command: `echo a; ${pause.command}; printf '\\377'` });
    await service.watch(started, ({ stdout }) => stdout, 'the first output');
    await pause.release();
    const run = await service.finish(started);
    const events = await service.allEvents(run);
    assert.deepEqual(events.map(({ name }) => name), ['step-started', 'output', 'output', 'step-ended', 'done']);
    assertHas(events[2].data, { step: 0, stream: 'stdout', text: '\ufffd', base64: '/w==' });
    assert.deepEqual(events[4].data, run);
    assert.deepEqual(await service.allEvents(run, { 'last-event-id': events[1].id }), events.slice(2));
  });

  await t.test('an Idempotency-Key makes one run', async () => {
    const options = { headers: { 'idempotency-key': 'k' } };
    const runs = await Promise.all([1, 2, 3].map(() => service.submit({ command: 'true' }, options)));
    assert.equal(new Set(runs.map(({ id }) => id)).size, 1);
    assertHas(await service.call('POST', '/v1/runs', { command: 'false' }, options),
      { status: 409, json: { code: 'idempotency_conflict' } });
    const token = await service.createToken('exec');
    assert.notEqual((await service.submit({ command: 'true' }, { ...options, token })).id, runs[0].id);
  });

  await t.test('the list comes in pages, newest first', async () => {
    const token = await service.createToken('exec');
    const made = [];
    for (let i = 0; i < 5; i++) made.unshift((await service.finish(await service.submit({ command: 'true' }, { token }))).id);
    const pages = [];
    for (let query = ''; query !== null;) {
      const { json } = await service.call('GET', `/v1/runs?limit=2${query}`, undefined, { token });
      pages.push(json.runs.map(({ id }) => id));
      query = json.next && `&before=${json.next}`;
    }
    assert.deepEqual(pages, [made.slice(0, 2), made.slice(2, 4), made.slice(4)]);
  });

  await t.test('many at once all get their own result', async () => {
    const numbers = Array.from({ length: 40 }, (_, i) => `${i}\n`);
    const runs = await Promise.all(numbers.map((stdin) => service.run({ command: ['cat'], stdin })));
    assert.deepEqual(runs.map(({ stdout }) => stdout), numbers);
  });
});

test('a bad request gets a problem that names the cause, and makes no run', async (t) => {
  const service = await startService(t, { tasks, egress: ['*.example.com'] });
  const command = ['true'];
  const rows = [
    ['{"command":', 400, 'invalid_json', /line 1, column 11/],
    ['{"command":["a"],"command":["b"]}', 400, 'invalid_json', /duplicate/],
    ['['.repeat(5000), 400, 'invalid_json', /depth/],
    [`[${'1,'.repeat(200_000)}1]`, 400, 'limit_exceeded', /values/],
    [' '.repeat((16 << 20) + 1), 413, 'too_large', /16 MiB \(limits\.request_size\)/],
    [[], 400, 'invalid_request', /object/],
    [{ comand: command }, 400, 'unknown_field', /'comand'; did you mean 'command'/],
    [{}, 400, 'invalid_request', /one of 'command', 'tasks' and 'js'/],
    [{ command, tasks: ['build'] }, 400, 'invalid_request', /one of/],
    [{ command: ['a\0b'] }, 400, 'invalid_request', /NUL/],
    [{ command, env: { 'A B': 'c' } }, 400, 'invalid_request', /'env'/],
    [{ command, timeout_ms: '5' }, 400, 'invalid_request', /'timeout_ms' must be a whole number/],
    [{ command, timeout_ms: 1_800_001 }, 400, 'limit_exceeded', /30m \(limits\.step_timeout\)/],
    [{ command, max_output_bytes: 9 << 20 }, 400, 'limit_exceeded', /8 MiB/],
    [{ command, repo: 'a/b/c' }, 400, 'invalid_request', /OWNER\/NAME/],
    [{ command, repo: 'a/b', ref: '../x' }, 400, 'invalid_request', /branch/],
    [{ command, repo: 'a/b' }, 422, 'not_configured', /github\.app_id/],
    [{ command, provider: 'actions' }, 400, 'invalid_request', /needs 'repo'/],
    [{ command, provider: 'namespaces' }, 400, 'unknown_provider', /did you mean 'namespace'/],
    [{ command, allow_hosts: ['example.org'] }, 403, 'host_not_allowed', /'egress'/],
    [{ tasks: ['biuld'] }, 400, 'unknown_task', /did you mean 'build'/],
  ];
  for (const [body, status, code, detail] of rows) {
    const reply = await service.call('POST', '/v1/runs', body);
    assertHas(reply, { status, json: { status, code, detail } });
    assert.equal(reply.headers.get('content-type'), 'application/problem+json');
  }
  assertHas(await service.call('POST', '/v1/runs?wait=soon', { command }), { status: 400 });
  assertHas(await service.call('DELETE', '/v1/runs'), { status: 405 });
  for (const route of ['/nowhere', '/healthz%00x', '/v1/runs/a%2Fevents', '/v1/runs/a%00', '/v1%2Fruns']) {
    assertHas(await service.call('GET', route), { status: 404, json: { code: 'not_found' } });
  }
  const twoLengths = `POST /v1/runs HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${service.token}\r\n` +
    'Content-Length: 18\r\nContent-Length: 3\r\n\r\n{"command":"true"}';
  assert.match(await rawRequest(service, twoLengths), /^HTTP\/1.1 400/);
  assert.deepEqual((await service.call('GET', '/v1/runs')).json.runs, []);
});

test('tokens', async (t) => {
  const { service } = await startApp(t, { config: { tasks } });
  const post = (token, request) => service.call('POST', '/v1/runs', request, { token });

  await t.test('only the health check needs none', async () => {
    assertHas(await service.call('GET', '/healthz', undefined, { token: null }), { status: 200 });
    for (const token of [null, 'rp_wrong', `${service.token}0`]) {
      assertHas(await post(token, { command: 'true' }), { status: 401, json: { code: 'unauthorized' } });
    }
  });

  await t.test('a scope limits what can be asked', async () => {
    const token = await service.createToken('tasks');
    assertHas(await post(token, { tasks: ['build'] }), { status: 201 });
    for (const more of [{ tasks: null, command: 'true' }, { env: { A: '1' } }, { allow_hosts: ['*'] }]) {
      assertHas(await post(token, { tasks: ['build'], ...more }), { status: 403, json: { detail: /scope 'exec'/ } });
    }
    assertHas(await post(await service.createToken('approve'), { tasks: ['build'] }), { status: 403 });
  });

  await t.test('a token reaches only the repositories that it names', async () => {
    const rows = [
      [[], 403], [['owner/projec'], 403], [['owner/project2', 'own/*', 'owner2/*'], 403],
      [['Owner/Project'], 200], [['a/b', 'owner/*'], 200],
    ];
    for (const [repos, status] of rows) {
      const token = await service.createToken('exec', ...repos);
      assertHas(await service.call('GET', '/v1/repos/owner/project/tasks', undefined, { token }), { status });
      if (status === 403) assertHas(await post(token, { repo: 'owner/project', command: 'true' }), { status });
    }
  });

  await t.test("to one token, another's run does not exist", async () => {
    const [owner, token] = [await service.createToken('exec'), await service.createToken('exec')];
    const pause = makePause();
    const run = await service.submit({ command: pause.command }, { token: owner });
    for (const route of ['GET ', 'GET /events', 'GET /stdout', 'GET /stderr', 'POST /cancel']) {
      const [method, rest] = route.split(' ');
      assertHas(await service.call(method, `/v1/runs/${run.id}${rest}`, undefined, { token }), { status: 404 });
    }
    assert.deepEqual((await service.call('GET', '/v1/runs', undefined, { token })).json.runs, []);
    await pause.release();
    assertHas(await service.finish(run), { exit_code: 0 });
  });

  await t.test('no token is stored or logged', async () => {
    await service.stop();
    const kept = Object.values(readTree(service.dataDir)).join('') + JSON.stringify(service.log());
    assert.ok(kept.includes('tok_'));
    assert.ok(!kept.includes(service.token.slice(3)) && !kept.includes('ghs_'));
  });
});
