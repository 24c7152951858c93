// Replicas on one PostgreSQL, and a runner that they share.
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';

import { defer, isRoot, startCli, startService, tempDir, until } from './harness.js';
import { Postgres } from './postgres.js';

export async function startPostgres(t) {
  const postgres = await new Postgres().start();
  defer(t, () => postgres.remove());
  return postgres;
}

/**
 * Passes connections from one Unix socket to another. `watch(client, server)` is called for each,
 * and returns what is to see the client's bytes first.
 */
export async function startTap(t, from, to, watch) {
  const tap = net.createServer({ allowHalfOpen: true }, (client) => {
    const server = net.connect({ path: to, allowHalfOpen: true });
    client.on('data', watch(client, server));
    for (const [one, other] of [[client, server], [server, client]]) {
      one.on('error', () => other.destroy()).pipe(other);
    }
  });
  await once(tap.listen(from), 'listening');
  defer(t, () => void tap.close());
}

/** `starts(run)` is how many times it has been sent that run's job, and `ended(run)` whether it is through. */
export async function startSharedRunner(t) {
  const dir = tempDir(t);
  const [socket, inner] = ['tap.sock', 'runner.sock'].map((name) => path.join(dir, name));
  const flags = ['--socket', inner, '--state-dir', path.join(dir, 'state'), ...isRoot ? [] : ['--allow-rlimits']];
  const runner = startCli(t, ['runner', ...flags]);
  defer(t, () => runner.child.kill() && runner.done);
  await until(() => fs.existsSync(inner), 'the runner to listen');

  const orders = [];
  await startTap(t, socket, inner, (client, server) => {
    const order = { text: '', ended: false };
    orders.push(order);
    server.on('end', () => (order.ended = true));
    return (chunk) => (order.text += chunk);
  });
  const ordersFor = ({ id }) => orders.filter(({ text }) => text.includes(id));
  return { socket, starts: (run) => ordersFor(run).length, ended: (run) => ordersFor(run).some(({ ended }) => ended) };
}

/** They start at once, as a deployment's would, and have the same token. */
export async function startReplicas(t, count, config) {
  const replicas = await Promise.all(Array.from({ length: count }, () => startService(t, config)));
  for (const replica of replicas) replica.token = replicas[0].token;
  return replicas;
}
