// The agent route, against an endpoint that follows a script in place of a model.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import path from 'node:path';
import { json as readJson } from 'node:stream/consumers';
import test from 'node:test';

import { stopServer } from '../../lib/servers.js';
import { assertHas, cli, defer, startService, tempDir, until } from '../../lib/harness.js';

const calling = (...calls) => ({
  content: null,
  tool_calls: calls.map(([name, args], i) => ({
    id: `call_${i}`, type: 'function', function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
  })),
});
const results = ({ transcript }) => transcript.filter(({ role }) => role === 'tool').map(({ content }) => JSON.parse(content));

const watch = (call, id, test) => until(async () => {
  const agent = await call('GET', `/${id}`);
  return test(agent) && agent;
}, 'the agent');

/** Each entry of `script` is a message, or a status to fail with. The last one repeats. */
async function startAgent(t, script, scope = 'exec') {
  const requests = [];
  const server = http.createServer(async (request, reply) => {
    requests.push({ path: request.url, headers: request.headers, body: await readJson(request) });
    const next = script.length > 1 ? script.shift() : script[0];
    if (typeof next === 'number') reply.writeHead(next).end('{"error":{"message":"bad key sk-secret"}}');
    else reply.end(JSON.stringify({ choices: [{ message: { role: 'assistant', ...next } }] }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(t, () => stopServer(server));
  const api_key_file = path.join(tempDir(t, { key: 'sk-secret\n' }), 'key');
  const service = await startService(t, { agent: { url: `http://127.0.0.1:${server.address().port}/v1`, model: 'scripted', api_key_file } });
  const token = await service.createToken(scope);
  const { id } = (await service.call('POST', '/v1/workspaces', {}, { token })).json;
  const call = async (method, rest, body) => (await service.call(method, `/v1/workspaces/${id}/agent${rest}`, body, { token })).json;
  return { service, requests, call, workspace: id };
}

test('the model edits, chooses a provider for each run, and answers', async (t) => {
  const { service, requests, call, workspace } = await startAgent(t, [
    500,
    calling(['write_file', { path: 'n', text: '20' }], ['run', { provider: 'wasm', js: 'await state.writeFile("/n", `${+await state.readFile("/n") + 1}`)' }]),
    calling(['run', { provider: 'namespace', command: 'echo $(($(cat n) * 2))' }]),
    { content: 'It is 42.' },
  ]);
  const agent = await call('POST', '?wait=60', { prompt: 'Work it out.' });
  assertHas(agent, { state: 'done', answer: 'It is 42.', reason: null, turns: 3 });
  assert.deepEqual(results(agent).map(({ provider, stdout }) => [provider, stdout]),
    [[undefined, undefined], ['wasm', ''], ['namespace', '42\n']]);
  assertHas(requests.at(-1), {
    path: '/v1/chat/completions', headers: { authorization: 'Bearer sk-secret' },
    body: { model: 'scripted', messages: agent.transcript.slice(0, -1) },
  });
  const route = `/v1/workspaces/${workspace}/agent/${agent.id}`;
  assertHas(await service.call('GET', route, undefined, { token: await service.createToken('exec') }), { status: 404 });
});

test('it pauses for approval, across a restart, and hears of a denial', async (t) => {
  const script = [calling(['run', { command: 'echo yes' }], ['run', { command: 'echo no' }]), { content: 'Done.' }];
  const { service, requests, call } = await startAgent(t, script, 'exec:ask');
  const { id, run: first, ...paused } = await call('POST', '?wait=60', { prompt: 'Go.' });
  assertHas(paused, { state: 'awaiting_approval' });
  assertHas(await call('POST', '', { prompt: 'Another.' }), { code: 'agent_busy' });
  await service.restart('SIGKILL');
  await service.call('POST', `/v1/runs/${first}/approve`);
  const second = (await watch(call, id, ({ run }) => run && run !== first)).run;
  await service.call('POST', `/v1/runs/${second}/deny`);
  const agent = await watch(call, id, ({ state }) => state === 'done');
  assert.deepEqual(results(agent).map(({ stdout, reason }) => [stdout, reason?.code]), [['yes\n', undefined], ['', 'denied']]);
  assert.equal(requests.length, 2);
});

test('it keeps to its workspace and its scope, and mistakes go back to the model', async (t) => {
  const { requests, call } = await startAgent(t, [
    calling(['run', { command: 'true' }], ['read_file', { workspace: 'ws_other', path: 'a' }], ['create_workspace', {}], ['read_file', '{'],
      ['verify', { fixes: [{ id: 'a', workspace: 'ws_other' }] }]),
    { content: 'I could not.' },
  ], 'tasks');
  const agent = await call('POST', '?wait=60', { prompt: 'Go.' });
  assert.deepEqual(results(agent).map(({ error }) => error.code), ['invalid_request', 'invalid_request', 'unknown_tool', 'invalid_json', 'forbidden']);
  const offered = requests[0].body.tools.flatMap((tool) => Object.keys(tool.function.parameters.properties));
  assert.deepEqual(offered.filter((name) => /^(command|js|workspace|repo)$/.test(name)), []);
});

test('it is bounded, and can be cancelled', async (t) => {
  const script = [calling(['list_files', {}])];
  const { service, requests, call } = await startAgent(t, script);
  assertHas(await call('POST', '?wait=60', { prompt: 'Loop.', max_turns: 3 }), { answer: null, reason: { code: 'too_many_turns' } });
  assert.equal(requests.length, 3);
  assertHas(await call('POST', '', { prompt: 'Loop.', max_turns: 31 }), { code: 'limit_exceeded' });

  script[0] = calling(['run', { command: 'sleep 100' }]);
  const { id } = await call('POST', '', { prompt: 'Sleep.' });
  const { run } = await watch(call, id, (agent) => agent.run);
  assertHas(await call('POST', `/${id}/cancel?wait=60`), { state: 'done', reason: { code: 'cancelled' } });
  assertHas(await service.finish({ id: run }), { ending: 'cancelled' });

  script[0] = 401;
  assertHas(await call('POST', '?wait=60', { prompt: 'Go.' }), { reason: { code: 'model_failed', message: /^(?!.*sk-).*401/ } });
});

test('it stops when its token is revoked', async (t) => {
  const { service, call, workspace } = await startAgent(t, [calling(['run', { command: 'sleep 100' }])]);
  const { id } = await call('POST', '', { prompt: 'Sleep.' });
  const { run } = await watch(call, id, (agent) => agent.run);
  const token = (...args) => cli(t, ['token', ...args, '--config', service.file]);
  await token('revoke', JSON.parse((await token('list', '--json')).stdout).tokens[1].id);
  await service.call('POST', `/v1/runs/${run}/cancel`);
  const { json } = await service.call('GET', `/v1/workspaces/${workspace}/agent/${id}?wait=60`);
  assertHas(json, { state: 'done', reason: { code: 'cancelled', message: /revoked/ } });
});

test('it is off unless configured', async (t) => {
  const service = await startService(t);
  const { id } = (await service.call('POST', '/v1/workspaces', {})).json;
  assertHas(await service.call('POST', `/v1/workspaces/${id}/agent`, { prompt: 'Go.' }), { status: 422, json: { code: 'not_configured' } });
});
