// ranproof checks a pull request against its own source, with its own .github/ranproof.yml.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { assertHas, root, startService, startSimulator, unless, until } from '../e2e/harness.js';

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

  const file = 'src/wire/frame.c';
  pull.push({ [file]: fs.readFileSync(path.join(root, file), 'utf8').replace('0xedb88320', '0xedb88321') });
  assertHas(await check(), { conclusion: 'failure', output: { title: 'test failed', text: /wire_frame.*Failed/ } });
});
