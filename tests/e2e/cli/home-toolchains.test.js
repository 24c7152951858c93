// The CLI shares the toolchains on its user's PATH, and nothing else of their home.
import test from 'node:test';

import { SYSTEM_PATH, assertHas, cli, startSimulator, tempDir } from '../../lib/harness.js';
import { program, writeTree } from '../../lib/toolchains.js';

const SECRET = 'a-password';
const secrets = (...names) => Object.fromEntries(names.map((name) => [name, SECRET]));
const NODE = 'versions/node/v24.1.0';

/** For each installer: the directory on the PATH, a program there, and the files in the home. */
const installers = {
  rustup: ['.cargo/bin', 'cargo', {
    '.cargo/bin/rustup': '#!/bin/sh\nexec "$RUSTUP_HOME/toolchains/stable/bin/${0##*/}"\n',
    '.cargo/bin/cargo': { link: 'rustup' },
    '.rustup/toolchains/stable/bin/cargo': program('rustup'),
    ...secrets('.cargo/credentials.toml', '.cargo/config.toml'),
  }],
  pyenv: ['.pyenv/shims', 'python3', {
    '.pyenv/shims/python3': '#!/bin/sh\nexec "${0%/*}/../versions/$PYENV_VERSION/bin/python3"\n',
    '.pyenv/versions/3.13/bin/python3': program('pyenv'),
    ...secrets('.pyenv/versions/3.13/pip.conf', '.pyenv/versions/3.13/envs/a/pip.conf', '.pyenv/versions/miniconda3/pkgs/urls.txt'),
  }],
  nvm: [`.nvm/${NODE}/bin/`, 'node', {
    [`.nvm/${NODE}/bin/node`]: program('nvm'),
    ...secrets(`.nvm/${NODE}/etc/npmrc`, '.nvm/.npmrc'),
  }],
  fnm: ['state/fnm_multishells/1_2/bin', 'node', {
    'state/fnm_multishells/1_2': { link: '../../.fnm/node-versions/v24/installation' },
    '.fnm/node-versions/v24/installation/bin/node': program('fnm'),
    ...secrets('.fnm/node-versions/v24/installation/etc/npmrc'),
  }],
  volta: ['.volta/bin', 'node', {
    '.volta/bin/volta-shim': '#!/bin/sh\ntest -f "$VOLTA_HOME/layout.v4" && "$VOLTA_HOME/tools/image/node/24/bin/node"\n',
    '.volta/bin/node': { link: 'volta-shim' },
    '.volta/layout.v4': '',
    '.volta/tools/image/node/24/bin/node': program('volta'),
    ...secrets('.volta/hooks.json', '.volta/tools/image/node/24/etc/npmrc'),
  }],
  asdf: ['.asdf/shims', 'ruby', {
    '.tool-versions': '# mine\nruby 3.4.1\n',
    '.asdf/installs/ruby/3.4.1/bin/ruby': program('asdf'),
    ...secrets('.asdf/installs/ruby/3.4.1/etc/gemrc', '.asdfrc'),
  }],
  mise: ['.local/share/mise/installs/node/24/bin', 'node', {
    '.local/share/mise/installs/node/24': { link: '24.1.0' },
    '.local/share/mise/installs/node/24.1.0/bin/node': program('mise'),
    ...secrets('.config/mise/config.toml', '.local/share/keyrings/login'),
  }],
  sdkman: ['.sdkman/candidates/gradle/current/bin', 'gradle', {
    '.sdkman/candidates/gradle/current': { link: '9.0' },
    '.sdkman/candidates/gradle/9.0/bin/gradle': program('sdkman'),
    ...secrets('.sdkman/candidates/gradle/9.0/init.d/mirror.gradle', '.gradle/gradle.properties'),
  }],
  maven: ['maven/bin', 'mvn', {
    'maven/bin/mvn': program('maven'), 'maven/bin/m2.conf': '', ...secrets('maven/conf/settings.xml'),
  }],
  go: ['sdk/go1.25/bin', 'go', {
    'sdk/go1.25/bin/go': program('go'), 'sdk/go1.25/src/runtime/proc.go': '', ...secrets('sdk/go1.25/pkg/mod/private'),
  }],
  conda: ['my [conda]/bin', 'python', {
    'my [conda]/bin/python': program('conda'),
    'my [conda]/lib': { link: '../.ssh' },
    ...secrets('my [conda]/conda-meta/history', 'my [conda]/.condarc', 'my [conda]/etc/conda/activate.d/keys.sh'),
  }],
};

function makeHome(t, files) {
  const own = { '.config/ranproof/config.yml': '', ...secrets('.npmrc', '.ssh/id_ed25519') };
  return writeTree(tempDir(t), { ...own, ...files });
}

/** Runs `script`, and then prints the name of every secret that can be read. */
function run(t, home, entries, script, { env, source = ['--dir', tempDir(t)] } = {}) {
  const PATH = [...entries.map((entry) => (entry[0] === '/' ? entry : `${home}/${entry}`)), SYSTEM_PATH].join(':');
  const command = ['sh', '-c', `${script}; grep -rls ${SECRET} ${home}`];
  return cli(t, ['run', ...source, '--', ...command], { env: { HOME: home, PATH, PYENV_VERSION: '3.13', ...env } });
}

for (const [name, [entry, command, files]] of Object.entries(installers)) {
  test(`${name} works, read-only, without its credentials`, async (t) => {
    const script = `${command}; touch "$(command -v ${command})"`;
    assertHas(await run(t, makeHome(t, files), [entry], script),
      { stdout: `${name}\n`, stderr: /^touch: .*Read-only file system\n$/ });
  });
}

test('other directories on the PATH are not shared, however they look', async (t) => {
  const home = makeHome(t, {
    ...secrets('bin/script', 'work/bin/script', 'go/bin/script', '.local/bin/script', 'bin/node'),
    'conda-meta/history': '',
    '.local/conda-meta/history': '',
    [`.nvm/${NODE}`]: { link: '../../..' },
    'bin/rustup': '',
    'toolchains/stable': '',
  });
  const entries = ['bin', 'work/bin', 'go/bin', '.local/bin', `.nvm/${NODE}/bin`, '/', '/home/sandbox/.cargo/bin'];
  assertHas(await run(t, home, entries, `ls ${home}`, { env: { RUSTUP_HOME: home } }), { stdout: '', stderr: /^ls: .*No such file/ });
});

test('the order of the PATH is kept', async (t) => {
  const home = makeHome(t, { ...installers.nvm[2], ...installers.mise[2], [`.nvm/${NODE}/bin/uname`]: program('nvm') });
  assertHas(await run(t, home, [installers.mise[0], '/usr/bin', installers.nvm[0]], 'node; uname'), { stdout: 'mise\nLinux\n' });
});

test("a project's .tool-versions chooses only among asdf's versions", async (t) => {
  const home = makeHome(t, { ...installers.asdf[2], '.asdf/installs/ruby/3.3.0/bin/ruby': program('older'), ...secrets('.asdf/bin/x') });
  const source = ['--dir', tempDir(t, { '.tool-versions': 'ruby 3.3.0 # pinned\r\nnodejs 9\nlua system\nperl ../..\n.. ..\n' })];
  assertHas(await run(t, home, ['.asdf/shims'], 'ruby', { source }),
    { stdout: 'older\n', stderr: /^ranproof: asdf has no nodejs 9 .*\n$/ });
});

test('it also serves a repository, and can be turned off', async (t) => {
  const gh = await startSimulator(t);
  const repo = gh.createRepo('owner/project', { files: { a: '' } });
  const [entry, command, files] = installers.rustup;
  const home = makeHome(t, files);
  const env = { GH_TOKEN: gh.personalToken('owner'), RANPROOF_GITHUB_API_URL: gh.apiUrl };
  const source = ['--repo', repo.fullName, '--provider', 'namespace'];
  assertHas(await run(t, home, [entry], command, { env, source }), { stdout: 'rustup\n' });
  assertHas(await run(t, home, [entry], `ls ${home}`, { env: { RANPROOF_SANDBOX_FIND_TOOLCHAINS: 'false' } }),
    { stdout: '', stderr: /No such file/ });
});
