// What a command finds inside a sandbox, and what a task's keys and the operator's settings add.
import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';

import {
  assertHas, cli, isRoot, needsInSandbox, startApp, startService, tempDir, writeConfig,
} from '../../lib/harness.js';
import { cachedTool, program, writeTree } from '../../lib/toolchains.js';

const LOOPBACK = `import socket
server = socket.create_server(("localhost", 0))
socket.create_connection(("localhost", server.getsockname()[1]))
print("loopback")`;

const tasks = {
  install: 'echo lasts > ~/note; setsid sleep 1000 &',
  basics: 'pwd; id -un; getent passwd "$(id -u)" | cut -d: -f6; echo $HOME $LANG $CI; locale charmap; cat ~/note',
  writable: 'for dir in . ~ /tmp /dev/shm; do cp /bin/true $dir/true; $dir/true; done',
  network: `python3 -c '${LOOPBACK}'; grep -q BEGIN /etc/ssl/certs/ca-certificates.crt`,
  toolchain: "echo 'int main(void) { return 0; }' > a.c; gcc a.c; ./a.out; touch /usr/bin/a",
  host: 'ls -A /home /run; cat /proc/[0-9]*/comm | grep -c sleep || ls /etc/shadow',
  prepare: 'mkdir sub; echo made > sub/file',
  use: { run: 'pwd; cat file; echo $A $B', needs: ['prepare'], dir: 'sub', env: { A: 'task', B: 'task' } },
  broken: 'exit 3',
  blocked: { run: 'echo ran', needs: ['broken'] },
  hungry: { run: 'python3 -c \'b"x" * (256 << 20)\'', memory: '32M' },
};

const expected = {
  basics: { stdout: '/workspace\nsandbox\n/home/sandbox\n/home/sandbox C.UTF-8 true\nUTF-8\nlasts\n' },
  writable: { exit_code: 0 },
  network: { exit_code: 0, stdout: 'loopback\n' },
  toolchain: { stderr: /^touch: .*Read-only file system\n$/ },
  host: { stdout: '/home:\nsandbox\n\n/run:\n0\n', stderr: /shadow.*No such file/ },
  blocked: { ending: 'not_started', stdout: '' },
  use: { stdout: '/workspace/sub\nmade\ntask request\n' },
  hungry: isRoot ? { ending: 'out_of_memory' } : { stderr: /MemoryError/ },
};

async function runJson(t, args, options) {
  const { stdout, stderr } = await cli(t, ['run', '--json', ...args], options);
  assert.ok(stdout, stderr);
  return JSON.parse(stdout);
}

test('every source gives the same environment', needsInSandbox('python3', 'gcc'), async (t) => {
  const files = { '.github/ranproof.yml': JSON.stringify({ tasks }) };
  const { repo, service } = await startApp(t, { files });
  const env = { RANPROOF_URL: service.url, RANPROOF_TOKEN: service.token };
  const sources = {
    'a directory': [['--dir', tempDir(t, files)]],
    'a repository, here': [['--repo', repo.fullName, '--provider', 'namespace'], { env }],
    'a repository, on Actions': [['--repo', repo.fullName], { env }],
  };
  const asked = ['--env', 'B=request', ...Object.keys(expected).flatMap((name) => ['--task', name])];
  for (const [name, [source, options]] of Object.entries(sources)) {
    await t.test(name, async () => {
      const { steps } = await runJson(t, [...source, ...asked], options);
      assertHas(Object.fromEntries(steps.map((step) => [step.name, step])), expected);
    });
  }
});

test("the operator's toolchains", async (t) => {
  const dir = writeTree(tempDir(t), {
    'zig/bin/zig': program('zig'),
    'moved/lua': program('lua'),
    'unshared/file': '',
    ...cachedTool('cache', 'node', '22.1.0', 'node'),
    ...cachedTool('cache', 'node', '24.1.0', 'node'),
  });
  const sandbox = {
    toolchains: [`${dir}/zig`, `${dir}/moved:/tools/lua`],
    path: [`${dir}/zig/bin`, '/tools/lua'],
    env: { MIRROR: 'own' },
    tool_cache: `${dir}/cache`,
  };
  const script = `zig; lua; echo $MIRROR; ls ${dir}; touch ${dir}/zig/x`;
  const seen = { stdout: 'zig\nlua\nown\ncache\nzig\n', stderr: /Read-only file system/ };
  const config = ['--config', writeConfig(t, { sandbox })];
  const withTools = (tools) => ['--dir', tempDir(t, { '.github/ranproof.yml': `tools: {${tools}}` })];

  await t.test('are shared by the CLI and by the service', async () => {
    assertHas(await runJson(t, [...config, ...withTools(''), '--', 'sh', '-c', script]), seen);
    assertHas(await (await startService(t, { sandbox })).run({ command: script }), seen);
  });
  await t.test('give `tools` its versions', async () => {
    assertHas(await runJson(t, [...config, ...withTools('node: 22.1'), '--', 'node']), { stdout: 'node 22.1.0\n' });
    assertHas(await cli(t, ['run', ...config, ...withTools('node: 7'), '--', 'node']),
      { status: 125, stderr: /not_started: node 7 is not .*22\.1\.0, .*24\.1\.0/ });
  });
  await t.test('must exist', async () => {
    const env = { RANPROOF_SANDBOX_TOOLCHAINS: path.join(dir, 'missing') };
    assertHas(await cli(t, ['run', ...withTools(''), '--', 'true'], { env }), { status: 125, stderr: /cannot find .*missing/ });
  });
});

test("the machine's own Java can meet `tools`", needsInSandbox('java'), async (t) => {
  const env = { RANPROOF_SANDBOX_TOOL_CACHE: tempDir(t) };
  const run = (version) => runJson(t, ['--', 'sh', '-c', '$JAVA_HOME/bin/java -version'],
    { env, cwd: tempDir(t, { '.github/ranproof.yml': `tools: {java: ${version}}` }) });
  const [, major] = /present: (\d+)\./.exec((await run(2)).reason.message);
  assertHas(await run(major), { exit_code: 0, stderr: new RegExp(`version "(1\\.)?${major}`) });
});
