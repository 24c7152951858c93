// ranproof checks a pull request against its own source, with its own .github/ranproof.yml.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { assertHas, root, startService, startSimulator, unless, until } from '../lib/harness.js';

const options = { skip: unless(fs.existsSync(path.join(root, '.git')), 'this is not a git checkout') };

test('this project passes its own check, until a commit breaks it', options, async (t) => {
  const gh = await startSimulator(t);
  const repo = gh.createRepo('owner/ranproof', { directory: root });
  repo.addUser('writer', 'write');
  await startService(t, { gh });
  const pull = repo.openPull({ user: 'writer', files: { 'docs/note.md': 'A note.\n' } });
  const check = () => until(() => repo.checkRuns({ head_sha: pull.headSha, status: 'completed' })[0], 'the check', 400_000);

  const passed = await check();
  assert.equal(passed.conclusion, 'success', JSON.stringify(passed.output));
  assert.ok(repo.workflowRuns()[0].jobs[0].runner.aptCalls().flat().join(' ').includes('libmicrohttpd-dev'));

  // The whole tree has been seen to build, so this commit builds only the test that it breaks.
  const read = (file) => fs.readFileSync(path.join(root, file), 'utf8');
  const optional = read('CMakeLists.txt').replace(/(add_subdirectory\(.*)\)/g, '$1 EXCLUDE_FROM_ALL)');
  pull.push({
    'src/core/wire/frame.c': read('src/core/wire/frame.c').replace('0xedb88320', '0xedb88321'),
    'CMakeLists.txt': `${optional}add_custom_target(broken ALL DEPENDS wire_frame)\n`,
  });
  assertHas(await check(), { conclusion: 'failure', output: { title: 'test failed', text: /wire_frame.*Failed/ } });
});
