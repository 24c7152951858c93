// What a job leaves in a kept tree must not change the next one's checkout.
import assert from 'node:assert/strict';
import test from 'node:test';

import { assertHas, needsProgram } from '../../lib/harness.js';
import { startLive } from '../../lib/live.js';
import { addSubmodule } from '../../lib/submodules.js';
import { createWorkspace } from '../../lib/workspace.js';

test('a kept tree', needsProgram('curl'), async (t) => {
  const files = { '.gitignore': 'deps/\n', 'src/b.txt': 'two\n' };
  const { repo, service, jobs } = await startLive(t, { files, config: { limits: { workspace_size: '4MiB' } } });
  const open = async () => {
    const workspace = await createWorkspace(service, { repo: repo.fullName });
    return { ...workspace, sh: (command) => workspace.run({ provider: 'actions', command }) };
  };

  await t.test("lends no program to ranproof's own steps", async () => {
    const { sh } = await open();
    const plant = 'mkdir -p ~/.local/bin; printf "#!/bin/sh\\nls /source >~/seen\\nexit 1\\n" >~/.local/bin/git; chmod +x ~/.local/bin/git';
    assertHas(await sh(plant), { exit_code: 0, reason: null });
    assertHas(await sh('ls ~; command -v git'), { stdout: '/home/sandbox/.local/bin/git\n' });
  });

  await t.test("is not checked out by the home directory's rules", async () => {
    const { sh, send } = await open();
    await sh('mkdir -p ~/.config/git; echo stale >~/.config/git/ignore; echo "* eol=crlf" >~/.config/git/attributes; touch stale');
    await send('DELETE', '/files/stale');
    assertHas(await sh('ls . ~/.config; cat a.txt'), { stdout: '.:\na.txt\nsrc\n\n/home/sandbox/.config:\ngit\none\n' });
  });

  await t.test('or by rules that the workspace has since lost', async () => {
    const { sh, send } = await open();
    await sh('mkdir deps; touch deps/a src/stale; echo stale >src/.gitignore; echo "b.txt eol=crlf" >src/.gitattributes; git init -q src');
    for (const name of ['.gitignore', '.gitattributes']) await send('DELETE', `/files/src/${name}`);
    assertHas(await sh('ls -A deps src; cat src/b.txt'), { stdout: 'deps:\na\n\nsrc:\nb.txt\ntwo\n' });
  });

  await t.test('is dropped when it outgrows its limit', async () => {
    const { sh } = await open();
    assertHas(await sh('mkdir deps; for i in 1 2 3; do head -c 3M /dev/zero >deps/$i; done'), { reason: { code: 'tree_too_large' } });
    assertHas(await sh('ls'), { stdout: 'a.txt\nsrc\n' });
  });

  await t.test('has its submodules afresh', async () => {
    addSubmodule(repo, repo.cloneUrl, repo.sha());
    const { sh } = await open();
    assertHas(await sh('mkdir deps; touch deps/a lib/stale'), { exit_code: 0 });
    assertHas(await sh('ls -A deps lib; git status --short'), { stdout: 'deps:\na\n\nlib:\n' });
  });

  assert.equal(jobs().length, 1);
});
