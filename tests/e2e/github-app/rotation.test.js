// The App's key and the webhook secret change under a service that is kept busy.
import assert from 'node:assert/strict';
import { generateKeyPairSync } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { assertHas, defer, until } from '../../lib/harness.js';
import { nextCheck, quick, settle, startPulls } from '../../lib/pull-requests.js';

const beside = (service, name) => path.join(path.dirname(service.file), name);

/** Repeats `act` until stopped. `more()` waits for a few rounds that began after now. */
function keepBusy(t, act) {
  const results = [];
  let going = true;
  const done = (async () => {
    while (going) results.push(await act());
  })();
  const stop = () => ((going = false), done.then(() => results));
  defer(t, stop);
  return { stop, more: (from = results.length) => until(() => results.length > from + 3, 'traffic') };
}

test('no delivery is refused while the secret changes, and the old one then is', async (t) => {
  const { gh, service } = await startPulls(t, quick);
  const file = beside(service, 'secret');
  const [old, next] = [gh.webhooks.secret, 'the-next-secret-of-the-webhook'];
  const ping = async () => (await gh.webhooks.ping().done).status;
  const traffic = keepBusy(t, ping);
  for (const step of [
    () => fs.rmSync(file),
    () => fs.writeFileSync(file, ''),
    () => fs.writeFileSync(file, `${old}\r\n\r\nx\r\n${next}\r\n`),
    () => (gh.webhooks.secret = next),
  ]) {
    step();
    await traffic.more();
  }
  assert.deepEqual([...new Set(await traffic.stop())], [200]);
  gh.webhooks.secret = 'x';
  assert.equal(await ping(), 401);
  fs.writeFileSync(file, `# the new one\n${next}\n`);
  for (const [secret, status] of [[old, 401], ['# the new one', 401], [next, 200]]) {
    gh.webhooks.secret = secret;
    assert.equal(await ping(), status);
  }
});

test('a secret that has long been the same is replaced at once, even by one of its size and date', async (t) => {
  const { gh, service } = await startPulls(t, quick);
  const file = beside(service, 'secret');
  const ping = async () => (await gh.webhooks.ping().done).status;
  const { ctimeMs, atime, mtime } = fs.statSync(file);
  await until(() => Date.now() > ctimeMs + 3100, 'the file to age');
  assert.equal(await ping(), 200);
  for (const letter of 'abc') {
    const next = letter.repeat(fs.statSync(file).size);
    fs.writeFileSync(file, next);
    fs.utimesSync(file, atime, mtime);
    assert.equal(await ping(), 401);
    gh.webhooks.secret = next;
    assert.equal(await ping(), 200);
  }
});

test('no call fails while the key changes, even by way of a broken one and a wrong one', async (t) => {
  const { gh, repo, service } = await startPulls(t, quick);
  const file = beside(service, 'app.pem');
  const wrong = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs1', format: 'pem' });
  const next = gh.credentials.addKey();
  const logged = (pattern) => until(() => service.log().some((line) => pattern.test(JSON.stringify(line))), `${pattern}`);
  // Each of these makes the service drop its tokens, and call GitHub as the App.
  const traffic = keepBusy(t, async () => {
    gh.webhooks.send('installation', { action: 'unsuspend', installation: { id: repo.installation.id }, unique: gh.nextId() });
    await settle(service);
  });
  for (const [text, pattern] of [[next.slice(0, 500), /not an unencrypted RSA key/], [wrong, /refuses the new key/], [next, /accepts the new key/]]) {
    fs.writeFileSync(file, text);
    await logged(pattern);
    await traffic.more();
  }
  gh.credentials.deleteOldestKey();
  await traffic.more();
  await traffic.stop();
  assertHas(await nextCheck(repo, repo.openPull({ user: 'writer', files: { 'a.txt': 'two\n' } }), 1), { conclusion: 'success' });
  assert.deepEqual(service.log().filter((line) => line.retry_in || line.during), []);
});
