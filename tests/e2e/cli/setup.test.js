// `ranproof setup`, with this file in the place of the browser.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import test from 'node:test';

import { assertHas, cli, isRoot, readTree, startCli, startService, startSimulator, tempDir, unless, until } from '../../lib/harness.js';
import { configured, nextCheck, quick } from '../../lib/pull-requests.js';

const PUBLIC = 'https://ranproof.example';
const modeOf = (file) => fs.statSync(file).mode & 0o777;
const unescape = (html) => html.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));

function get(url, headers) {
  return new Promise((resolve, reject) => {
    http.get(url, { headers, agent: false }, (reply) => resolve(reply.resume())).on('error', reject);
  });
}

const settingsFor = (gh) => `# Mine.
listen: 127.0.0.1:0
data_dir: data
github:
    # The simulator.
    api_url: ${gh.apiUrl}
actions: {poll_interval: 50ms}
sandbox: {allow_rlimits: ${!isRoot}}`;

/** Starts the command, and confirms its manifest. `back` is where GitHub then sends the browser. */
async function begin(t, dir, flags = [], env) {
  const file = path.join(dir, 'config.yml');
  const setup = startCli(t, ['setup', '--config', file, ...flags], { env });
  const printed = (pattern) => until(() => {
    const match = pattern.exec(setup.output().stdout);
    assert.ok(match || setup.child.exitCode === null, setup.output().stderr);
    return match?.[0];
  }, `${pattern}`);
  const page = await printed(/http:\S+state=\w{32}/);
  const [, action, manifest] = /action="(.*?)"[^]*name="manifest" value="(.*?)"/.exec(await (await fetch(page)).text()).map(unescape);
  const confirmed = await fetch(action, { method: 'POST', body: new URLSearchParams({ manifest }), redirect: 'manual' });
  assert.equal(confirmed.status, 302, await confirmed.text());
  return { ...setup, file, page, printed, back: confirmed.headers.get('location') };
}

async function finish(gh, setup) {
  assertHas(await get(setup.back), { statusCode: 303, headers: { location: `${gh.url}/apps/ranproof/installations/new` } });
  await setup.printed(/Waiting/);
  const repo = gh.createRepo('operator/project', { files: configured(quick), private: true, installed: false });
  gh.install(repo);
  return { repo, ...await setup.done };
}

async function firstCheck(t, gh, repo, file) {
  await startService(t, { gh }, file);
  return nextCheck(repo, repo.openPull({ files: { 'a.txt': 'two\n' } }), 1);
}

test('from nothing to a first check, by webhook', async (t) => {
  const gh = await startSimulator(t);
  const dir = tempDir(t, { 'config.yml': settingsFor(gh) });
  const setup = await begin(t, dir, ['--public-url', `${PUBLIC}/`, '--name', 'a "<b>" & c']);
  const { repo, ...result } = await finish(gh, setup);
  assertHas(result, { status: 0, stderr: '', stdout: /accepts the key[^]*a real run came back whole[^]*ranproof serve --config/ });
  assert.doesNotMatch(result.stdout, /subscribe|lacks/);
  assertHas(gh.app.manifest, { name: 'a "<b>" & c', public: false, hook_attributes: { url: `${PUBLIC}/webhooks/github` } });

  const { 'config.yml': config, ...secrets } = readTree(dir);
  assert.deepEqual(secrets, { 'app.pem': gh.app.privateKey, 'webhook-secret': gh.webhooks.secret });
  assert.deepEqual(Object.keys(secrets).map((name) => modeOf(path.join(dir, name))), [0o600, 0o600]);
  assert.equal(config.replace(/^ *(app_id|\w+_file|public_url): .*\n/gm, ''), `${settingsFor(gh)}\n`);
  assertHas(await firstCheck(t, gh, repo, setup.file), { conclusion: 'success' });
  assertHas(await cli(t, ['setup', '--config', setup.file]), { status: 125, stderr: /has the App \d+ already/ });
});

test('with no public URL the App has no webhook, and the first check comes by polling', async (t) => {
  const gh = await startSimulator(t);
  const dir = tempDir(t, { 'config.yml': `public_url: http://localhost:8080\n${settingsFor(gh)}`.replaceAll('\n', '\r\n') });
  const setup = await begin(t, dir);
  const { repo, ...result } = await finish(gh, setup);
  assertHas(result, { status: 0, stdout: /polls for pull requests every 30s/ });
  assert.deepEqual(fs.readdirSync(dir), ['app.pem', 'config.yml']);
  const pull = repo.openPull({ files: { 'a.txt': 'two\n' } });
  await startService(t, { gh }, setup.file);
  assertHas(await nextCheck(repo, pull, 1), { conclusion: 'success' });
  assert.ok(gh.webhooks.deliveries.every(({ status }) => status === null));
});

test("an organization's App on Enterprise Server, in dispatch mode, in a new folder", async (t) => {
  const gh = await startSimulator(t, { ghes: true });
  const dir = path.join(tempDir(t), 'new', 'folder');
  const browser = path.join(tempDir(t, { browser: '#!/bin/sh\necho "$1" > "$0.new"; mv "$0.new" "$0.url"\n' }), 'browser');
  fs.chmodSync(browser, 0o755);
  const setup = await begin(t, dir, ['--org', 'acme', '--github-url', gh.url, '--dispatch'], { BROWSER: browser });
  assertHas(await finish(gh, setup), { stdout: /belongs to acme[^]*accepts the key[^]*init --dispatch/ });
  assertHas(gh.app.permissions, { contents: 'read', workflows: undefined, actions: 'write' });
  assertHas(readTree(dir), { 'config.yml': new RegExp(`api_url: "${gh.apiUrl}"[^]*actions:\n  mode: "dispatch"`) });
  await until(() => fs.existsSync(`${browser}.url`), 'the browser');
  assert.equal(fs.readFileSync(`${browser}.url`, 'utf8'), `${setup.page}\n`);
});

test('the page wants its own host and state, and takes one code', async (t) => {
  const gh = await startSimulator(t);
  const setup = await begin(t, tempDir(t, { 'config.yml': settingsFor(gh) }));
  for (const url of [setup.page, setup.back]) {
    assertHas(await get(url, { host: `rebound.example:${new URL(url).port}` }), { statusCode: 403 });
    for (const state of ['', 'state=', `state=${'0'.repeat(32)}`]) assertHas(await get(url.replace(/state=\w+/, state)), { statusCode: 403 });
  }
  assert.deepEqual(gh.callsTo('apps/create-from-manifest'), []);
  await Promise.allSettled([get(setup.back), get(setup.back)]);
  await setup.printed(/Waiting/);
  await assert.rejects(get(setup.page));
  assert.equal(gh.callsTo('apps/create-from-manifest').length, 1);
});

test('what would go wrong after the click is refused before it', async (t) => {
  for (const [files, flags, stderr] of [
    [{ 'app.pem': 'old' }, [], /app\.pem' exists, and is never overwritten/],
    [{ 'webhook-secret': 'old' }, ['--public-url', PUBLIC], /webhook-secret' exists/],
    [{ 'config.yml': 'lisen: 80' }, [], /config\.yml:1: /],
    [{}, ['--public-url', 'ranproof.example'], /takes a URL/],
    [{}, ['--org', 'a/b'], /not an organization/],
    [{}, ['--code', '../x'], /no code/],
    [{}, ['--port', '70000'], /another --port/],
  ]) {
    const dir = tempDir(t, files);
    const env = { RANPROOF_GITHUB_API_URL: (await startSimulator(t)).apiUrl };
    assertHas(await cli(t, ['setup', '--config', path.join(dir, 'config.yml'), ...flags], { env }), { status: 125, stderr });
    assert.deepEqual(readTree(dir), files);
  }
});

test('a key is neither lost nor overwritten, by a new file in its place or by Ctrl-C', async (t) => {
  const gh = await startSimulator(t);
  const dir = tempDir(t, { 'config.yml': settingsFor(gh) });
  const setup = await begin(t, dir);
  fs.writeFileSync(path.join(dir, 'app.pem'), 'another');
  gh.inject('apps/create-from-manifest', { after: () => setup.child.kill('SIGINT') });
  await get(setup.back).catch(() => {});
  const { signal, stderr } = await setup.done;
  assert.equal(signal, 'SIGINT');
  assert.equal(fs.readFileSync(/wrote '(.*)' instead/.exec(stderr)[1], 'utf8'), gh.app.privateKey);
  assertHas(readTree(dir), { 'app.pem': 'another', 'config.yml': /private_key_file: ".*ranproof-\w+-app\.pem"/ });
});

test('--code finishes what GitHub broke off; a file that cannot be added to is left, with advice', async (t) => {
  const gh = await startSimulator(t);
  const config = JSON.stringify({ github: { api_url: gh.apiUrl } });
  const dir = tempDir(t, { 'config.yml': config });
  const setup = await begin(t, dir);
  gh.inject('apps/create-from-manifest', { status: 503, times: 3 });
  assertHas(await get(setup.back), { statusCode: 502 });
  const again = ['setup', '--config', setup.file, ...(await setup.done).stderr.match(/--code \w+/)[0].split(' ')];
  assertHas(await cli(t, again), { status: 1, stdout: new RegExp(`is unchanged[^]*github:\n  app_id: "${gh.app.id}"\n  private_key_file`) });
  assert.deepEqual(readTree(dir), { 'app.pem': gh.app.privateKey, 'config.yml': config });
  fs.rmSync(path.join(dir, 'app.pem'));
  assertHas(await cli(t, again), { status: 125, stderr: /works once/ });
});

test("root leaves the key readable by the folder's group, if it alone may enter", { skip: unless(isRoot, 'needs root') }, async (t) => {
  const gh = await startSimulator(t);
  const dir = tempDir(t, { 'config.yml': settingsFor(gh) });
  fs.chownSync(dir, 0, 4321);
  fs.chmodSync(dir, 0o750);
  await get((await begin(t, dir)).back);
  assertHas(fs.statSync(path.join(dir, 'app.pem')), { uid: 0, gid: 4321, mode: 0o100640 });
});
