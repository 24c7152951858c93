// Slow and idle clients, in greater numbers than the service has room for, starve nobody else.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import test from 'node:test';

import { assertHas, defer, needsInSandbox, startApp, startService, until } from '../../lib/harness.js';
import { read, startSite } from '../../lib/preview.js';

const BATCH = 200;

const head = (line, ...fields) => [`${line} HTTP/1.1`, 'Host: ranproof', ...fields, '', ''].join('\r\n');
const stillOpen = (crowd) => crowd.filter(({ socket }) => !socket.destroyed).length;
const answered = (crowd, status) => crowd.filter(({ text }) => text.startsWith(`HTTP/1.1 ${status}`)).length;

/** Opens `count` connections, each of which sends the next of `texts` and then falls silent. */
async function gather(t, url, count, ...texts) {
  const crowd = [];
  defer(t, () => crowd.forEach(({ socket }) => socket.destroy()));
  async function join(text) {
    const peer = { socket: net.connect(new URL(url).port, '127.0.0.1'), text: '' };
    crowd.push(peer);
    peer.socket.on('error', () => {}).on('data', (bytes) => (peer.text += bytes));
    await once(peer.socket, 'connect');
    await new Promise((resolve) => peer.socket.write(text, resolve));
  }
  while (crowd.length < count) {
    await Promise.all(Array.from({ length: Math.min(BATCH, count - crowd.length) }, () => join(texts[crowd.length % texts.length])));
  }
  return crowd;
}

/** Gives up before any of the service's own timeouts could have done it. */
const thinsTo = (crowd, most) => until(() => stillOpen(crowd) <= most, 'the oldest to be hung up on', 20_000);

test('the API, the webhook route and streams', async (t) => {
  const { service } = await startApp(t);
  const run = await service.submit({ command: 'sleep 600' });
  const cancel = () => service.call('POST', `/v1/runs/${run.id}/cancel?wait=60`);
  defer(t, cancel);
  const greedy = await service.createToken('admin');
  const bearer = `Authorization: Bearer ${greedy}`;
  const stream = service.events(run);
  await stream.next();

  async function othersAreServed() {
    assertHas(await service.deliver('ping', '{}'.padEnd(1 << 20)), { status: 200 });
    assertHas(await service.call('POST', '/v1/workspaces', '{}'.padEnd(1 << 20)), { status: 201 });
    for await (const event of service.events(run)) return assertHas(event, { name: 'state' });
    return assert.fail('the stream is empty');
  }

  await t.test('strangers who never finish a request, or never start another', async (subtest) => {
    const crowd = await gather(subtest, service.url, 3000, '', 'GET /healthz HTTP/1.1\r\nX: ', head('GET /healthz'),
      `${head('POST /webhooks/github', 'Content-Length: 9')}{`, head('POST /v1/runs', 'Content-Length: 9'));
    await thinsTo(crowd, 2048);
    await othersAreServed();
    assert.equal(stillOpen(crowd.slice(-BATCH)), BATCH);
  });

  await t.test('strangers who hold memory with unfinished deliveries', async (subtest) => {
    const unfinished = Buffer.from(head('POST /webhooks/github', `Content-Length: ${128 << 10}`).padEnd(128 << 10));
    await thinsTo(await gather(subtest, service.url, 1100, unfinished), 520);
    await othersAreServed();
  });

  await t.test('a token that holds memory with unfinished requests', async (subtest) => {
    const unfinished = Buffer.from(head('POST /v1/runs', bearer, `Content-Length: ${16 << 20}`).padEnd(2 << 20));
    await gather(subtest, service.url, 30, unfinished);
    const refusal = async () => {
      await gather(subtest, service.url, 2, unfinished);
      const reply = await service.call('POST', '/v1/runs', ' '.repeat(1 << 20), { token: greedy });
      return reply.status === 503 && reply.json;
    };
    assertHas(await until(refusal, 'its share to be taken'), { code: 'busy', detail: /large requests/ });
    await othersAreServed();
  });

  await t.test('more streams than there is room for idle connections, which all end at once', async (subtest) => {
    const brief = await service.submit({ command: 'sleep 600' });
    const crowd = await gather(subtest, service.url, 2100, head(`GET /v1/runs/${brief.id}/events`, bearer));
    await until(() => answered(crowd, 200) === crowd.length, 'every stream to begin');
    const [newcomer] = await gather(subtest, service.url, 1, 'GET /healthz HTTP/1.1\r\n');
    await service.call('POST', `/v1/runs/${brief.id}/cancel`);
    await until(() => crowd.every(({ text }) => text.endsWith('\r\n0\r\n\r\n')), 'every stream to end');
    await thinsTo(crowd, 2048);
    newcomer.socket.write('Host: ranproof\r\n\r\n');
    await until(() => newcomer.text || newcomer.socket.destroyed, 'an answer');
    assert.match(newcomer.text, /^HTTP\/1.1 200/, 'a connection whose request was on its way was closed');
  });

  await t.test('a token that holds streams open', async (subtest) => {
    const crowd = await gather(subtest, service.url, 4200, head(`GET /v1/runs/${run.id}/events`, bearer));
    await until(() => crowd.every(({ text }) => text), 'every answer');
    const held = answered(crowd, 200);
    assert.ok(held > 4000 && held <= 4096, `it has ${held}, which is not half of what others leave`);
    assert.equal(answered(crowd, 503), crowd.length - held);
    await othersAreServed();
  });

  await t.test('and a stream that was open before all that still is', async () => {
    await cancel();
    let last;
    for await (last of stream);
    assertHas(last, { name: 'done', data: { ending: 'cancelled' } });
  });
});

test('previews', needsInSandbox('node'), async (t) => {
  const service = await startService(t);
  const { url } = await startSite(t, service, 'a');
  const request = `GET / HTTP/1.1\r\nHost: ${new URL(url).host}\r\n\r\n`;
  const [early] = await gather(t, url, 1, request);
  await until(() => early.text, 'an answer');

  await thinsTo(await gather(t, url, 1700, '', 'GET / HTTP/1.1\r\nX: '), 512);
  assertHas(await read(url), { status: 200 });
  early.text = '';
  early.socket.write(request);
  await until(() => early.text.includes('200 OK'), 'a second answer on the same connection');
});
