// ranproof checks a pull request against its own source, with its own .github/ranproof.yml.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { assertHas, needs, root, startService, startSimulator, until, which } from '../lib/harness.js';

const options = needs({ 'a git checkout': fs.existsSync(path.join(root, '.git')), ccache: which('ccache') });
const read = (file) => fs.readFileSync(path.join(root, file), 'utf8');

// The check compiles what scripts/test just has. So it may read ccache's directory, as the tool cache
// of the Actions machine, and compiles only what it does not find there.
const USE_CCACHE = `set(CMAKE_C_COMPILER_LAUNCHER env CCACHE_DIR=$ENV{RUNNER_TOOL_CACHE} CCACHE_READONLY=1
  CCACHE_NOSTATS=1 CCACHE_TEMPDIR=/tmp CCACHE_BASEDIR=\${CMAKE_SOURCE_DIR} CCACHE_NOHASHDIR=1
  CCACHE_SLOPPINESS=locale ccache)\n`;

test('this project passes its own check, until a commit breaks it', options, async (t) => {
  const cache = execFileSync('ccache', ['--get-config', 'cache_dir'], { encoding: 'utf8' }).trim();
  const cmakeLists = read('CMakeLists.txt').replace(/^include\(/m, `${USE_CCACHE}$&`);
  const gh = await startSimulator(t, { env: { RUNNER_TOOL_CACHE: cache } });
  const repo = gh.createRepo('owner/ranproof', { directory: root, files: { 'CMakeLists.txt': cmakeLists } });
  repo.addUser('writer', 'write');
  await startService(t, { gh });
  const pull = repo.openPull({ user: 'writer', files: { 'docs/note.md': 'A note.\n' } });
  const check = () => until(() => repo.checkRuns({ head_sha: pull.headSha, status: 'completed' })[0], 'the check', 400_000);

  const passed = await check();
  assert.equal(passed.conclusion, 'success', JSON.stringify(passed.output));
  assert.ok(repo.workflowRuns()[0].jobs[0].runner.aptCalls().flat().join(' ').includes('libmicrohttpd-dev'));

  // The whole tree has been seen to build, so this commit builds only the test that it breaks.
  const optional = cmakeLists.replace(/(add_subdirectory\(.*)\)/g, '$1 EXCLUDE_FROM_ALL)');
  pull.push({
    'src/core/wire/frame.c': read('src/core/wire/frame.c').replace('0xedb88320', '0xedb88321'),
    'CMakeLists.txt': `${optional}add_custom_target(broken ALL DEPENDS wire_frame)\n`,
  });
  assertHas(await check(), { conclusion: 'failure', output: { title: 'test failed', text: /wire_frame.*Failed/ } });
});
