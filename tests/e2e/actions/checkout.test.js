// A repository's commit in the sandbox: `checkout` on each provider, and the local mirror.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { lfsPointer } from '../../simulators/github/index.js';
import {
  assertHas, cli, needsInSandbox, readTree, startApp, startService, startSimulator, tempDir,
} from '../../lib/harness.js';
import { addSubmodule } from '../../lib/submodules.js';

const IN_LFS = { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' };

async function startProjects(t, provider) {
  const gh = await startSimulator(t);
  const egress = [new URL(gh.url).host];
  const service = await startService(t, { gh, egress, limits: { writes_per_minute: 1000 } });
  let count = 0;
  const create = (checkout, files) => gh.createRepo(`owner/project-${++count}`, {
    private: true,
    files: { '.github/ranproof.yml': JSON.stringify({ checkout }), ...files },
  });
  return { gh, create, run: (repo, command) => service.run({ repo: repo.fullName, provider, command }) };
}

for (const provider of ['actions', 'namespace']) {
  test(`checkout on ${provider}`, async (t) => {
    const { gh, create, run } = await startProjects(t, provider);

    await t.test('depth', async () => {
      for (const [depth, stdout] of [[undefined, '1\n'], [2, '2\n'], [0, '4\n']]) {
        const repo = create({ depth });
        for (const a of ['1', '2', '3']) repo.commit({ a });
        assertHas(await run(repo, 'git rev-list --count HEAD'), { stdout });
      }
    });
    await t.test('a submodule is at its pinned commit, even if its address is for SSH', async () => {
      const lib = gh.createRepo('other/lib', { files: { a: 'pinned\n' } });
      const pinned = lib.sha();
      lib.commit({ a: 'newer\n' });
      for (const url of ['../../other/lib.git', 'git@127.0.0.1:other/lib.git']) {
        const repo = create({ submodules: true });
        addSubmodule(repo, url, pinned);
        assertHas(await run(repo, 'cat lib/a; git status --short'), { stdout: 'pinned\n', reason: null });
      }
    });
    await t.test('a private submodule runs nothing', async () => {
      const secret = gh.createRepo('owner/secret', { files: { a: '' }, private: true });
      const repo = create({ submodules: true });
      addSubmodule(repo, secret.cloneUrl, secret.sha());
      assertHas(await run(repo, 'true'),
        { ending: 'not_started', reason: { code: 'checkout_failed', message: /must be public/ } });
    });
  });
}

// git-lfs never takes a proxy to loopback, so a local provider cannot reach the simulator's.
test('Git LFS on actions', needsInSandbox('git-lfs'), async (t) => {
  const { create, run } = await startProjects(t, 'actions');
  const withFile = (checkout) => {
    const repo = create(checkout, IN_LFS);
    repo.commit({ 'a b.bin': lfsPointer('large\n', repo) });
    return repo;
  };
  const command = 'cat *.bin; git status --short';
  assertHas(await run(withFile({ lfs: true }), command), { stdout: 'large\n', reason: null });
  assertHas(await run(withFile({}), command), { stdout: lfsPointer('large\n') });
  assertHas(await run(create({ lfs: true }), 'true'), { exit_code: 0 });
  assertHas(await run(create({ lfs: true }, { ...IN_LFS, 'a.bin': lfsPointer('never pushed') }), command),
    { ending: 'not_started', reason: { code: 'fetch_failed', message: /Git LFS/ } });
});

test('a private repository on the namespace provider', async (t) => {
  const { gh, repo, service } = await startApp(t);
  const cache = tempDir(t);
  const ways = {
    'without a service': [cache, {
      GH_TOKEN: gh.personalToken('writer'), RANPROOF_GITHUB_API_URL: gh.apiUrl, XDG_CACHE_HOME: cache,
    }],
    'through the service': [service.dataDir, { RANPROOF_URL: service.url, RANPROOF_TOKEN: service.token }],
  };
  const fetches = () => gh.callsTo('fetch');

  for (const [name, [stateDir, env]] of Object.entries(ways)) {
    await t.test(name, async () => {
      const run = (script) => cli(t, ['run', '--repo', repo.fullName, '--provider', 'namespace', '--', 'sh', '-c', script], { env });
      const commit = repo.commit({ 'a.txt': `${name}\n` });
      const before = fetches().length;
      assertHas(await run('git rev-parse HEAD; cat a.txt; echo spoiled > a.txt; rm -rf .git'),
        { status: 0, stdout: `${commit}\n${name}\n`, stderr: '' });

      const fetched = fetches().length;
      assert.ok(fetched > before);
      const seen = await run('cat a.txt; env; cat /proc/[0-9]*/cmdline; find .git ~ /tmp -type f | xargs cat; ls /source');
      assertHas(seen, { stdout: new RegExp(`^${name}\n`), stderr: /source.*No such file/ });
      assert.equal(fetches().length, fetched, 'the mirror already has the commit');

      const basic = fetches().at(-1).headers.authorization.split(' ')[1];
      const token = Buffer.from(basic, 'base64').toString().split(':')[1];
      const stored = { ...readTree(stateDir), sandbox: seen.stdout, log: JSON.stringify(service.log()) };
      assert.ok(Object.keys(stored).some((file) => file.endsWith(`refs/ranproof/${commit}`)));
      assert.deepEqual(Object.keys(stored).filter((file) => [basic, token].some((each) => stored[file].includes(each))), []);
    });
  }
  assert.deepEqual(repo.workflowRuns(), []);
  assert.equal(fs.readdirSync(path.join(cache, 'ranproof/mirrors')).length, 1);
});
