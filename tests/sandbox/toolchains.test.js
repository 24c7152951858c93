// What language runtimes expect of a machine. Whole projects are built in tests/e2e/verify.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { needs, which } from '../lib/harness.js';
import { outputOf, serve } from './supervisor.js';

test('a command finds what the contract promises', async () => {
  const sh = `pwd; id -un; id -gn; getent passwd sandbox | cut -d: -f6; hostname; locale charmap
    getent ahostsv4 localhost | head -c 10; echo; umask
    for d in . ~ /tmp /var/tmp /dev/shm; do cp /bin/true $d/t; $d/t; done
    test -s /etc/ssl/certs/ca-certificates.crt; echo in > /dev/stdout; awk 'BEGIN { print "awk" }'`;
  assert.deepEqual((await outputOf({ arg: ['sh', '-ec', sh] })).split(/\s+/), [
    '/workspace', 'sandbox', 'sandbox', '/home/sandbox', 'sandbox', 'UTF-8', '127.0.0.1', '0022',
    'in', 'awk', '',
  ]);
});

test('Node reaches its own server on localhost', needs({ node: which('node') }), async () => {
  const script = `const server = require('http').createServer((q, r) => r.end('42'));
    server.listen(0, 'localhost', () => fetch('http://localhost:' + server.address().port)
      .then((reply) => reply.text()).then(console.log).then(() => process.exit()));`;
  assert.equal(await outputOf({ arg: ['node', '-e', script] }), '42\n');
});

test('Python has terminals and semaphores', needs({ python3: which('python3') }), async () => {
  const script = `import multiprocessing, pty
pty.openpty()
print(multiprocessing.Pool(2).map(abs, [-42]))`;
  assert.equal(await outputOf({ arg: ['python3', '-c', script] }), '[42]\n');
});

test("the JVM's own client uses the proxy", needs({ javac: which('javac') }), async (t) => {
  const server = await serve(t, (request, response) => response.end('42'));
  const source = `class Main { public static void main(String[] args) throws Exception {
    java.net.URI.create(args[0]).toURL().openStream().transferTo(System.out); } }`;
  const step = { arg: ['java', 'Main.java', server.url], put: { 'Main.java': source }, 'allow-host': server.host };
  assert.equal(await outputOf(step, { job: { 'private-host': server.host } }), '42');
});
