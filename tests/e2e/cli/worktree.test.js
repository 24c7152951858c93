// Git in the copy of a directory whose .git points elsewhere.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { shellPlugin } from '../../lib/conform.js';
import { assertHas, cli, readTree, startService, tempDir, writeConfig, writeFiles } from '../../lib/harness.js';
import { assertVerdicts, git, gitDir, verify } from '../../lib/verify.js';

const SURVEY = `set -e; git rev-parse HEAD; git status -sb; git ls-files -s --recurse-submodules; git diff; git diff --cached
  git describe --tags; git log --oneline; git for-each-ref; git submodule status --recursive; git fsck --no-dangling`;
const withFiles = ['-c', 'protocol.file.allow=always'];

function repository(t) {
  const dir = gitDir(t, { a: 'one\n', b: 'one\n' });
  git(dir, 'tag', 'v1');
  return dir;
}

/** A linked worktree on its own branch, with a commit, a staged change and one that is not. */
function worktree(t, main) {
  const dir = path.join(tempDir(t), 'linked');
  git(main, 'worktree', 'add', '-qb', 'topic', dir);
  git(dir, 'commit', '-q', '--allow-empty', '-m', 'More');
  git(writeFiles(dir, { a: 'staged\n', b: 'changed\n' }), 'add', 'a');
  return dir;
}

function clone(t, ...flags) {
  const dir = path.join(tempDir(t), 'clone');
  git('/', 'clone', '-q', ...flags, repository(t), dir);
  return dir;
}

function withSubmodule(t, inner = repository(t)) {
  const dir = repository(t);
  git(dir, ...withFiles, 'submodule', 'add', '-q', inner, 'my sub');
  git(dir, 'commit', '-qm', 'Add a submodule');
  return dir;
}

async function assertSameGit(t, dir, flags = [], env = {}) {
  const here = execFileSync('sh', ['-c', SURVEY], { cwd: dir, env: { PATH: process.env.PATH }, encoding: 'utf8' });
  assertHas(await cli(t, ['run', '--dir', dir, ...flags, '--', 'sh', '-c', SURVEY], { env }), { stderr: '', stdout: here, status: 0 });
}

async function assertNotFollowed(t, dir, stderr) {
  const command = 'git log 2>/dev/null | grep -c ^commit; echo ran';
  assertHas(await cli(t, ['run', '--dir', dir, '--', 'sh', '-c', command]), { status: 0, stdout: '0\nran\n', stderr });
}

test('git works in a linked worktree', async (t) => {
  const main = repository(t);
  const dir = worktree(t, main);
  git(main, 'update-ref', 'refs/worktree/mains', 'HEAD');
  git(dir, 'update-ref', 'refs/worktree/own', 'HEAD');

  await t.test('in a local sandbox, through a plug-in and through a service', async (t) => {
    const service = await startService(t);
    await assertSameGit(t, dir);
    await assertSameGit(t, dir, ['--provider', 'mine', '--config', writeConfig(t, { plugins: { mine: shellPlugin(t, 'supervise') } })]);
    await assertSameGit(t, dir, [], { RANPROOF_URL: service.url, RANPROOF_TOKEN: service.token });
  });

  await t.test('which gets nothing of the others, changes nothing and leaves nothing', async (t) => {
    writeFiles(main, { 'private': 'SECRET', '.git/notes': 'SECRET', '.git/worktrees/other/HEAD': 'SECRET' });
    const [before, cache] = [[readTree(main), readTree(dir)], tempDir(t)];
    const command = '! grep -r SECRET . && git -c user.name=n -c user.email=n@example.com commit -qam x && git gc -q';
    assertHas(await cli(t, ['run', '--dir', dir, '--', 'sh', '-c', command], { env: { XDG_CACHE_HOME: cache } }), { status: 0 });
    assert.deepEqual([readTree(main), readTree(dir)], before);
    assert.deepEqual(fs.readdirSync(path.join(cache, 'ranproof/seeds')), []);
    fs.rmSync(path.join(main, '.git/worktrees/other'), { recursive: true });
  });

  await t.test('where a fix is staged', async (t) => {
    const patch = '--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+new\n';
    assertVerdicts(await verify(t, dir, { patch }, '--', 'git', 'ls-files', '--error-unmatch', 'new'), { patch: 'fixes' });
  });

  await t.test('with relative paths, CRLF and a split index', async (t) => {
    const admin = path.join(main, '.git/worktrees/linked');
    git(dir, 'update-index', '--split-index');
    writeFiles(dir, { '.git': `gitdir: ${path.relative(dir, admin)}\r\n` });
    writeFiles(admin, { gitdir: `${path.relative(admin, dir)}/.git\n` });
    await assertSameGit(t, dir);
  });
});

test('git works in a worktree of a bare repository', (t) => assertSameGit(t, worktree(t, clone(t, '--bare'))));

test('git works in a submodule, and in those of a linked worktree', async (t) => {
  const main = withSubmodule(t, withSubmodule(t));
  const dir = worktree(t, main);
  for (const each of [main, dir]) git(each, ...withFiles, 'submodule', 'update', '-q', '--init', '--recursive');
  for (const each of [path.join(main, 'my sub'), dir]) await assertSameGit(t, each);
});

test('git works where a checkout names its own parts by absolute paths', async (t) => {
  const dir = withSubmodule(t);
  git(dir, 'config', 'core.worktree', dir);
  writeFiles(dir, { 'my sub/.git': `gitdir: ${dir}/.git/modules/my sub\n` });
  await assertSameGit(t, dir);
});

test('the remedies for a separate repository and for borrowed objects work', async (t) => {
  const separate = clone(t, '--separate-git-dir', path.join(tempDir(t), 'git'));
  await assertNotFollowed(t, separate, /does not name it in turn; .*git config core\.worktree/);
  git(separate, 'config', 'core.worktree', separate);
  await assertSameGit(t, separate);

  const shared = clone(t, '--shared');
  await assertNotFollowed(t, shared, /borrows objects from .*git repack -a -d/);
  git(shared, 'repack', '-qad');
  fs.rmSync(path.join(shared, '.git/objects/info/alternates'));
  await assertSameGit(t, shared);
});

test("a directory cannot claim another's repository", async (t) => {
  const main = withSubmodule(t);
  const [theirs, linked] = [path.join(main, '.git'), worktree(t, main)];
  const beside = (files) => path.join(tempDir(t, { 'dir/.git': 'gitdir: ../admin\n', 'admin/HEAD': '', ...files }), 'dir');
  const claims = '[core]\nworktree = ../dir\n';
  const linking = (dir, name, target) => (fs.symlinkSync(target, path.join(dir, name)), dir);

  for (const [dir, message] of [
    [tempDir(t, { '.git': `gitdir: ${theirs}\n` }), /does not name it in turn/],
    [tempDir(t, { '.git': `gitdir: ${theirs}/worktrees/linked\n` }), /belongs to another worktree/],
    [tempDir(t, { '.git': `gitdir: ${theirs}/modules/my sub\n` }), /names another directory/],
    [tempDir(t, { '.git': `gitdir: ${tempDir(t)}\n` }), /there is no repository/],
    [tempDir(t, { '.git/commondir': theirs, '.git/gitdir': '../.git' }), /does not list it/],
    [tempDir(t, { '.git/HEAD': '', '.gitmodules': '[submodule "s"]\npath = s', 's/.git': `gitdir: ${theirs}` }), /\/s': .*in turn/],
    [linking(tempDir(t), '.git', theirs), /does not name it in turn/],
    [linking(tempDir(t), '.git', `${linked}/.git`), /belongs to another worktree/],
    [beside({ 'admin/commondir': theirs, 'admin/gitdir': '../dir/.git' }), /does not list it/],
    [beside({ 'admin/config': claims, 'admin/objects/info/alternates': `${theirs}/objects` }), /borrows objects/],
    [linking(beside({ 'admin/config': claims }), '../admin/objects', `${theirs}/objects`), /is a symbolic link/],
    [linking(beside({ 'admin/config': claims }), '../admin/index', `${theirs}/index`), /is a symbolic link/],
  ]) await assertNotFollowed(t, dir, message);
});
