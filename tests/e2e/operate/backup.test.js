// `ranproof backup` and `ranproof restore`.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { json as readJson } from 'node:stream/consumers';
import test from 'node:test';

import { stopServer } from '../../lib/servers.js';
import {
  assertHas, branchesGone, cli, defer, isRoot, needsProgram, start, startApp, startService, tempDir, unless, until, writeConfig,
} from '../../lib/harness.js';
import { nextCheck, quick, settle, startPulls } from '../../lib/pull-requests.js';

const SEAL_SIZE = 84;
const seal = (store) => Buffer.concat([store, Buffer.from(`\nranproof-backup 1 ${createHash('sha256').update(store).digest('hex')}\n`)]);
const command = (t, name, file, config, options) => cli(t, [name, file, '--config', config], options);

async function backUp(t, service) {
  const file = path.join(tempDir(t), 'backup');
  assertHas(await command(t, 'backup', file, service.file), { status: 0, stdout: '' });
  return file;
}

/** Moves the data aside, as if its disk had failed, and returns where to. */
async function restoreOver(t, service, file) {
  const aside = `${service.dataDir}.old`;
  await service.stop();
  fs.renameSync(service.dataDir, aside);
  const restored = await command(t, 'restore', file, service.file);
  assert.equal(restored.status, 0, restored.stderr);
  await service.start();
  return { aside, ...restored };
}

test('a backup of a busy service brings back what was done, and starts nothing again', async (t) => {
  const service = await startService(t, { limits: { local_jobs: 1 } });
  const keyed = { headers: { 'idempotency-key': 'k' } };
  const { json: workspace } = await service.call('POST', '/v1/workspaces', {});
  const done = await service.run({ workspace: workspace.id, command: 'printf "a\\377" | tee kept; exit 3' });
  const running = await service.submit({ command: 'echo begun; sleep 600' });
  await service.watch(running, (run) => run.stdout);
  const queued = await service.submit({ command: 'echo once' }, keyed);
  const asked = await service.submit({ command: 'true' }, { token: await service.createToken('exec:ask') });

  const file = await backUp(t, service);
  assert.equal(fs.statSync(file).mode & 0o777, 0o600);
  assert.deepEqual(fs.readdirSync(path.dirname(file)), ['backup']);
  await service.call('POST', `/v1/runs/${running.id}/cancel`);
  assertHas(await service.finish(queued), { stdout: 'once\n' });
  const later = await service.run({ command: 'true' });

  const { aside, stderr } = await restoreOver(t, service, file);
  assert.match(stderr, /3 unfinished runs will end as lost/);
  assert.deepEqual(await service.finish(done), done);
  assert.deepEqual([...await service.bytes(done, 'stdout')], [0x61, 0xff]);
  for (const [run, stdout] of [[running, 'begun\n'], [queued, ''], [asked, '']]) {
    assertHas(await service.finish(run), { ending: 'lost', exit_code: null, reason: { code: 'restored' }, stdout });
  }
  assertHas(await service.submit({ command: 'echo once' }, keyed), { id: queued.id, ending: 'lost' });
  assertHas(await service.call('GET', `/v1/runs/${later.id}`), { status: 404 });
  assertHas(await service.run({ command: 'echo new' }), { stdout: 'new\n' });

  const kept = `/v1/workspaces/${workspace.id}/files/kept`;
  assertHas(await service.call('GET', kept), { status: 404, json: { code: 'no_such_workspace' } });
  fs.renameSync(path.join(aside, 'runner/workspaces'), path.join(service.dataDir, 'runner/workspaces'));
  assert.equal((await service.fetch(kept)).status, 200);
});

test('`restore --in-place` does the same for a store that came back some other way', async (t) => {
  const inPlace = (config, ...more) => cli(t, ['restore', '--in-place', '--config', config, ...more]);
  const service = await startService(t, { limits: { local_jobs: 1 } });
  await service.submit({ command: 'sleep 600' });
  const queued = await service.submit({ command: 'echo once' });
  assertHas(await inPlace(writeConfig(t)), { status: 125, stderr: /cannot open .*ranproof\.db/ });
  assertHas(await inPlace(service.file, 'file'), { status: 125, stderr: /either FILE or --in-place/ });
  assertHas(await inPlace(service.file), { status: 125, stderr: /another ranproof is serving/ });
  await service.stop('SIGKILL');
  assertHas(await inPlace(service.file), { status: 0, stderr: /2 unfinished runs will end as lost/ });
  await service.start();
  assertHas(await service.finish(queued), { ending: 'lost', reason: { code: 'restored' }, stdout: '' });
});

test('a restored run on Actions is not sent there again, even if it had not been planned', async (t) => {
  const { service } = await startApp(t);
  const { json: workspace } = await service.call('POST', '/v1/workspaces', { repo: 'owner/project' });
  const blocker = await service.submit({ workspace: workspace.id, command: 'sleep 600' });
  const waiting = await service.submit({ workspace: workspace.id, provider: 'actions', command: 'true' });
  const file = await backUp(t, service);
  for (const { id } of [waiting, blocker]) await service.call('POST', `/v1/runs/${id}/cancel?wait=60`);
  await restoreOver(t, service, file);
  assertHas(await service.finish(waiting), { ending: 'lost', reason: { code: 'restored' }, steps: [], html_url: null });
});

test('a restored check asks for attention, and its job on Actions is cleared away', async (t) => {
  const { gh, repo, service } = await startPulls(t, quick);
  gh.inject('run', { fate: 'queued' });
  const pull = repo.openPull({ user: 'writer', files: { a: '1' } });
  await repo.waitForRun({ status: 'queued' });
  await service.watch((await service.call('GET', '/v1/runs')).json.runs[0], (run) => run.html_url);
  await restoreOver(t, service, await backUp(t, service));
  assertHas(await nextCheck(repo, pull, 1), { conclusion: 'action_required', output: { summary: /backup/ } });
  await branchesGone(repo);
  await repo.waitForRun({ conclusion: 'cancelled' });
  assert.equal(repo.workflowRuns().length, 1);
});

test('a restore signs browsers out, cancels agents, and calls back about lost runs', async (t) => {
  const received = { '/done': [], '/v1/chat/completions': [] };
  const call = { id: 'call_0', type: 'function', function: { name: 'run', arguments: '{"command":"true"}' } };
  const server = http.createServer(async (request, reply) => {
    received[request.url].push(await readJson(request));
    reply.end(JSON.stringify({ choices: [{ message: { role: 'assistant', content: null, tool_calls: [call] } }] }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(t, () => stopServer(server));
  const host = `127.0.0.1:${server.address().port}`;
  const callbacks = { hosts: [host], secret_file: path.join(tempDir(t, { secret: randomBytes(32).toString('base64') }), 'secret') };
  const service = await startService(t, { callbacks, agent: { url: `http://${host}/v1`, model: 'scripted' } });

  const token = await service.createToken('exec:ask');
  const asked = await service.submit({ command: 'true', callback_url: `http://${host}/done` }, { token });
  const agents = `/v1/workspaces/${(await service.call('POST', '/v1/workspaces', {}, { token })).json.id}/agent`;
  const { json: agent } = await service.call('POST', `${agents}?wait=60`, { prompt: 'Go.' }, { token });
  assertHas(agent, { state: 'awaiting_approval' });
  const { headers, json } = await service.call('POST', '/v1/session');
  const browser = { headers: { cookie: headers.get('set-cookie').split(';')[0], authorization: `Session ${json.proof}` } };
  assertHas(await service.call('GET', '/v1/session', undefined, browser), { status: 200 });

  await restoreOver(t, service, await backUp(t, service));
  assertHas(await service.call('GET', '/v1/session', undefined, browser), { status: 401 });
  assertHas(await until(() => received['/done'][0], 'the callback'), { data: { id: asked.id, ending: 'lost' } });
  const { reason } = await until(async () => {
    const { json: now } = await service.call('GET', `${agents}/${agent.id}`);
    return now.state === 'done' && now;
  }, 'the agent');
  assertHas(reason, { code: 'cancelled' });
  assert.equal(received['/v1/chat/completions'].length, 1);
});

test('a delivery that was pending in the backup, and acted on since, is not acted on again', async (t) => {
  const { gh, repo, service } = await startPulls(t, quick);
  const pull = repo.openPull({ user: 'writer', files: { a: '1' } });
  await nextCheck(repo, pull, 1);
  await settle(service);
  const reads = gh.callsTo('pulls/get').length;
  gh.inject('pulls/get', { status: 502, times: 4 });
  pull.comment({ user: 'writer', body: '/ranproof run' });
  await until(() => gh.callsTo('pulls/get').length > reads, 'a first try');
  const file = await backUp(t, service);
  await nextCheck(repo, pull, 2);
  await restoreOver(t, service, file);
  await settle(service);
  assert.equal(gh.callsTo('reactions/create-for-issue-comment').length, 1);
});

test("under root, commands on the store have only the rights of its owner", { skip: unless(isRoot, 'needs root') }, async (t) => {
  const file = await backUp(t, await startService(t));
  const config = writeConfig(t);
  const [dataDir, lock, other] = ['data', 'data/engine.lock', 'other'].map((name) => path.join(path.dirname(config), name));
  fs.mkdirSync(dataDir, { mode: 0o700 });
  fs.chownSync(dataDir, 54321, 54321);
  fs.writeFileSync(other, '', { mode: 0o600 });
  fs.symlinkSync(other, lock);
  assertHas(await command(t, 'restore', file, config), { status: 125, stderr: /Permission denied/ });
  assert.equal(fs.statSync(other).uid, 0);

  fs.unlinkSync(lock);
  assertHas(await command(t, 'restore', file, config), { status: 0 });
  assertHas(await command(t, 'backup', '-', config), { status: 0 });
  for (const name of fs.readdirSync(dataDir)) assert.equal(fs.statSync(path.join(dataDir, name)).uid, 54321);

  const store = path.join(dataDir, 'ranproof.db');
  fs.unlinkSync(store);
  fs.symlinkSync(other, store);
  fs.lchownSync(store, 54321, 54321);
  assertHas(await cli(t, ['token', 'list', '--config', config]), { status: 125, stderr: /Permission denied/ });
  assert.equal(fs.statSync(other).size, 0);
});

test('refusals', async (t) => {
  const service = await startService(t);
  await service.run({ command: 'echo unmistakable' });
  const file = await backUp(t, service);
  const good = fs.readFileSync(file);
  const config = writeConfig(t);
  const dataDir = path.join(path.dirname(config), 'data');
  const restore = (input) => command(t, 'restore', '-', config, { input });
  const refuses = async (input, stderr) => {
    assertHas(await restore(input), { status: 125, stderr });
    assert.deepEqual(fs.readdirSync(dataDir), ['engine.lock']);
  };

  await t.test('backup overwrites nothing, and invents no store', async () => {
    assertHas(await command(t, 'backup', file, service.file), { status: 125, stderr: /exists already/ });
    assertHas(await command(t, 'backup', `${file}2`, config), { status: 125, stderr: /as the service's user/ });
    assert.deepEqual(fs.readdirSync(path.dirname(file)), ['backup']);
  });

  await t.test('a directory that is live, or not empty', async () => {
    assertHas(await command(t, 'restore', file, service.file), { status: 125, stderr: /another ranproof is serving/ });
    await service.stop();
    assertHas(await command(t, 'restore', file, service.file), { status: 125, stderr: /is not empty/ });
  });

  await t.test('a file that is empty, cut short or changed', async () => {
    const changed = Buffer.from(good);
    changed[good.indexOf('unmistakable')] ^= 1;
    await refuses('', /not from `ranproof backup`/);
    await refuses(good.subarray(0, -1), /cut short/);
    await refuses(changed, /checksum does not match/);
  });

  await t.test('a sound copy of a damaged store', async () => {
    const store = Buffer.from(good.subarray(0, -SEAL_SIZE));
    store.writeUInt32BE(7, 36); // the header's count of free pages
    await refuses(seal(store), /damaged store/);
  });

  await t.test('a store with a trigger', needsProgram('sqlite3'), async () => {
    const store = path.join(tempDir(t), 'store');
    fs.writeFileSync(store, good.subarray(0, -SEAL_SIZE));
    const input = 'CREATE TRIGGER keep BEFORE UPDATE OF restored ON runs BEGIN SELECT RAISE(IGNORE); END;';
    assertHas(await start('sqlite3', [store], { input }).done, { status: 0 });
    await refuses(seal(fs.readFileSync(store)), /holds a trigger/);
  });

  await t.test('a newer version', async () => {
    const store = Buffer.from(good.subarray(0, -SEAL_SIZE));
    // The first table is `migrations`, on page 2 of 1 KiB. A row starts with its size and its version.
    const page = store.subarray(1024, 2048);
    page[page.readUInt16BE(8 + 2 * (page.readUInt16BE(3) - 1)) + 1] = 127;
    await refuses(seal(store), /newer ranproof/);
  });

  await t.test('none of which spoils the next try, here through a pipe', async () => {
    assertHas(await restore((await command(t, 'backup', '-', service.file)).bytes), { status: 0 });
    const { json } = await (await startService(t, {}, config)).call('GET', '/v1/runs', undefined, { token: service.token });
    assert.equal(json.runs.length, 1);
  });
});
