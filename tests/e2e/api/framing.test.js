// A body is read the same way however HTTP frames it, and whether or not its sender has more to say.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { text } from 'node:stream/consumers';
import test from 'node:test';

import { assertHas, defer, startService } from '../../lib/harness.js';

const chunk = (data) => `${data.length.toString(16)}\r\n${data}\r\n`;
const inChunks = (body, size) => `Transfer-Encoding: chunked\r\n\r\n${[...body.match(RegExp(`.{1,${size}}`, 'g')), ''].map(chunk).join('')}`;
const withLength = (body) => `Content-Length: ${body.length}\r\n\r\n${body}`;

const connect = ({ url }) => net.connect(new URL(url).port, '127.0.0.1');
const request = ({ token }, framed) => `POST /v1/runs?wait=60 HTTP/1.1\r\nHost: a\r\nConnection: close\r\nAuthorization: Bearer ${token}\r\n${framed}`;

async function readReply(socket) {
  const [head, body] = (await text(socket)).split('\r\n\r\n');
  assert.ok(body, 'there is no reply');
  return { status: Number(head.split(' ')[1]), json: JSON.parse(body) };
}

function post(service, framed) {
  const socket = connect(service);
  socket.write(request(service, framed));
  return readReply(socket);
}

/** The service is paused meanwhile, so that it finds the end of the stream right behind the request. */
async function postAndClose(service, framed) {
  process.kill(service.pid, 'SIGSTOP');
  const socket = connect(service).end(request(service, framed));
  await once(socket, 'finish').finally(() => process.kill(service.pid, 'SIGCONT'));
  return readReply(socket);
}

/** A request that echoes `size` bytes, of which no two stretches are alike. */
function echo(size) {
  const stdin = Array.from({ length: size }, (_, i) => i).join().slice(0, size);
  return { body: JSON.stringify({ command: ['cat'], stdin }), reply: { status: 201, json: { stdout: stdin } } };
}

test('bodies', async (t) => {
  const service = await startService(t);

  await t.test('arrive whole in chunks, on either side of the size that is read unchecked', async () => {
    for (const size of [10, 32_700, 32_800, 60_000]) {
      const { body, reply } = echo(size);
      for (const chunkSize of [7, 5000, 100_000]) assertHas(await post(service, inChunks(body, chunkSize)), reply);
    }
  });

  await t.test('are answered after the client has closed its sending half', async (subtest) => {
    // On resuming its oldest connection, libmicrohttpd carries on without reading, which would hide a fault.
    const older = Array.from({ length: 32 }, () => connect(service));
    defer(subtest, () => older.forEach((socket) => socket.destroy()));
    await Promise.all(older.map((socket) => once(socket, 'connect')));
    const { body, reply } = echo(1000);
    for (const framed of [withLength(body), inChunks(body, 100)]) assertHas(await postAndClose(service, framed), reply);
  });

  await t.test('in chunks need a token, whatever their size', async () => {
    for (const size of [10, 60_000]) {
      assertHas(await post({ url: service.url, token: 'wrong' }, inChunks(echo(size).body, 5000)), { status: 401 });
    }
  });
});

test('a small body in chunks is held to a limit that is smaller still', async (t) => {
  const service = await startService(t, { limits: { request_size: '1K' } });
  assertHas(await post(service, inChunks(echo(2000).body, 100)), { status: 413, json: { detail: /limits\.request_size/ } });
});
