// The same server is asked directly and through a preview, in turns.
import { once } from 'node:events';
import net from 'node:net';
import path from 'node:path';

import { SYSTEM_PATH, defer, root, start, startService, until, withCleanup } from '../tests/lib/harness.js';
import { startSite, visit } from '../tests/lib/preview.js';
import { median, memoryOf, report } from './measure.js';

const REQUESTS = 3000;
const MEBIBYTES = 4096;

async function startDirect(t) {
  const site = path.join(root, 'tests/lib/preview-site.mjs');
  const { child, output } = start('node', [site, 'site', '127.0.0.1', '0'], { env: { PATH: SYSTEM_PATH } });
  defer(t, () => child.kill());
  return `http://127.0.0.1:${await until(() => output().stdout.trim(), 'the server to listen')}/`;
}

/** Returns a function that times one request, on a kept connection or a new one. */
function client(t, url, keep) {
  const { host, port } = new URL(url);
  let socket;
  defer(t, () => socket?.destroy());
  return async () => {
    const began = performance.now();
    if (!keep) socket?.destroy();
    if (!keep || !socket) socket = net.connect({ host: '127.0.0.1', port, noDelay: true });
    socket.write(`GET / HTTP/1.1\r\nHost: ${host}\r\n\r\n`);
    const [reply] = await once(socket, 'data');
    if (!String(reply).endsWith('}\n')) throw new Error(`not a whole reply: ${reply}`);
    return performance.now() - began;
  };
}

async function timeAdded(t, urls, keep) {
  const clients = urls.map((url) => client(t, url, keep));
  const times = urls.map(() => []);
  for (let i = 0; i < REQUESTS; i++) {
    for (const [side, ask] of clients.entries()) times[side].push(await ask());
  }
  return median(times[1]) - median(times[0]);
}

/** Megabytes a second, and how far the service's memory rose meanwhile. */
async function download(service, url) {
  const [before, began] = [memoryOf(service.pid), performance.now()];
  let [bytes, most] = [0, before];
  const sampler = setInterval(() => (most = Math.max(most, memoryOf(service.pid))), 20);
  const response = await visit(url, `/mebibytes/${MEBIBYTES}`);
  await once(response.on('data', (chunk) => (bytes += chunk.length)), 'end');
  clearInterval(sampler);
  if (bytes !== MEBIBYTES * 2 ** 20) throw new Error(`only ${bytes} bytes came`);
  return { speed: bytes / 1000 / (performance.now() - began), growth: most - before };
}

await withCleanup(async (t) => {
  const service = await startService(t);
  const urls = [await startDirect(t), (await startSite(t, service, 'site')).url];
  const { speed, growth } = await download(service, urls[1]);
  const [kept, fresh] = [await timeAdded(t, urls, true), await timeAdded(t, urls, false)];
  report([
    ['Added to a request on a kept connection', `${kept.toFixed(2)} ms`, '1 ms', kept < 1],
    ['Added to a request on a new connection', `${fresh.toFixed(2)} ms`, '1 ms', fresh < 1],
    ['A download of 4 GiB', `${speed.toFixed(0)} MB/s`],
    ["Growth of the service's memory meanwhile", `${growth.toFixed(1)} MB`, '5 MB', growth < 5],
  ]);
});
