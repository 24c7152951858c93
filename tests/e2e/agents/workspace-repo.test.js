// Workspaces that start from a repository, on this machine and on Actions.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertHas, startApp } from '../../lib/harness.js';
import { createWorkspace, touched, workspacesOnDisk } from '../../lib/workspace.js';

const files = {
  'a.txt': 'one\n',
  'b.txt': 'two\n',
  '.gitignore': 'out/\n',
  '.github/ranproof.yml': 'tasks: {test: "grep -q fixed a.txt"}\npull_request: [test]\n',
};

test("a repository's workspace", async (t) => {
  const { gh, repo, service } = await startApp(t, { files });
  const create = () => createWorkspace(service, { repo: 'owner/project' });

  await t.test("is a checkout, with the default branch's tasks and a diff that ignores its .git", async () => {
    const ws = await create();
    assert.equal(await ws.sh('git rev-parse HEAD'), `${ws.commit}\n`);
    assert.equal(await ws.diff(), '');
    await ws.put('.github/ranproof.yml', 'tasks: {test: "true"}');
    assertHas(await ws.run({ tasks: ['test'] }), { exit_code: 1, provider: 'namespace', commit: ws.commit });
    await ws.sh(`chmod +x a.txt; rm b.txt; mkdir out; touch out/built
      git -c user.name=n -c user.email=n@example.com commit -qam hidden; rm -rf .git/objects`);
    assert.deepEqual(touched(await ws.diff()), ['.github/ranproof.yml', 'a.txt', 'b.txt']);
  });

  await t.test('is not made from a ref that does not exist', async () => {
    const before = workspacesOnDisk(service);
    const reply = await service.call('POST', '/v1/workspaces', { repo: 'owner/project', ref: 'nowhere' });
    assertHas(reply, { status: 422, json: { code: 'unknown_ref' } });
    assert.deepEqual(workspacesOnDisk(service), before);
  });

  await t.test('sends its changes to Actions, and gets back those of a command that failed', async () => {
    const ws = await create();
    await ws.put('a.txt', 'edited\n');
    await ws.put('new.bin', Buffer.from([0, 255]));
    const command = 'cat a.txt; echo there >>a.txt; cat new.bin new.bin >twice.bin; rm b.txt; exit 4';
    const run = await ws.run({ provider: 'actions', command });
    assertHas(run, { exit_code: 4, stdout: 'edited\n', reason: null, changes: { applied: true } });
    assert.deepEqual(run.steps.map((step) => step.name), ['command']);
    assert.equal(await ws.sh('ls; cat a.txt; od -An -tx1 twice.bin'), 'a.txt\nnew.bin\ntwice.bin\nedited\nthere\n 00 ff 00 ff\n');
  });

  await t.test('says so when those no longer apply, and takes none of them', async () => {
    const ws = await create();
    gh.inject('run', { fate: 'queued' });
    const started = await ws.submit({ provider: 'actions', command: 'echo theirs | tee a.txt >b.txt' });
    await service.watch(started, (run) => run.html_url);
    const held = await repo.waitForRun({ status: 'queued' });
    await ws.put('a.txt', 'ours\n');
    held.jobs[0].release();
    const reason = { code: 'changes_not_applied', message: /a\.txt/ };
    assertHas(await service.finish(started), { exit_code: 0, reason, changes: { applied: false, reason } });
    assert.deepEqual([await ws.get('a.txt'), await ws.get('b.txt')], ['ours\n', 'two\n']);
  });

  await t.test('can be a fix', async () => {
    const ws = await create();
    await ws.put('a.txt', 'fixed\n');
    const run = await service.run({ repo: 'owner/project', provider: 'namespace', fixes: [{ id: 'c', workspace: ws.id }] });
    assertHas(run.verdicts[0], { id: 'c', verdict: 'fixes' });
  });

  await t.test('is not published without leave, and Actions takes no other kind', async () => {
    gh.createRepo('owner/open', { files });
    const [ws, bare] = [await createWorkspace(service, { repo: 'owner/open' }), await createWorkspace(service)];
    const request = { provider: 'actions', command: 'true' };
    await ws.put('notes', 'private');
    assertHas(await ws.run(request), { ending: 'not_started', reason: { code: 'would_be_public' } });
    const fixes = [{ id: 'c', workspace: ws.id }];
    assertHas(await service.run({ repo: 'owner/open', fixes }), { reason: { code: 'would_be_public' } });
    assertHas(await service.call('POST', '/v1/runs', { workspace: bare.id, ...request }), { status: 400 });
  });
});
