// Where a fix that is a workspace is tried.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { assertHas, startApp } from '../../lib/harness.js';
import { project } from '../../lib/verify.js';
import { createWorkspace } from '../../lib/workspace.js';

const files = { state: 'good\n', notes: 'one\n', ...project({ test: 'grep -q good state' }) };
const asFixes = (...workspaces) => workspaces.map(({ id }, i) => ({ id: `fix${i}`, workspace: id }));

test('a workspace as a fix', async (t) => {
  const { gh, repo, service } = await startApp(t, { files });
  gh.createRepo('owner/open', { files });
  const main = repo.sha();
  repo.commit({ state: 'bad\n' }, { branch: 'topic', from: main });
  const topic = await createWorkspace(service, { repo: 'owner/project', ref: 'topic' });
  const onMain = await createWorkspace(service, { repo: 'owner/project' });
  const open = await createWorkspace(service, { repo: 'owner/open' });
  for (const each of [topic, onMain, open]) await each.put('notes', 'longer\n');
  const fixes = asFixes(topic);
  const provider = 'namespace';
  const failsAtItsCommit = { repo: 'owner/project', commit: topic.commit, provider, verdicts: { 0: { verdict: 'still_fails' } } };
  const refuses = async (request, detail) => {
    assertHas(await service.call('POST', '/v1/runs', request), { status: 400, json: { code: 'invalid_request', detail } });
  };

  await t.test('is tried at its own commit', async () => {
    for (const source of [{ repo: 'owner/project', provider }, { provider }, { workspace: topic.id }]) {
      assertHas(await service.run({ ...source, fixes }), failsAtItsCommit);
    }
  });

  await t.test('is tried there through MCP too', async () => {
    const params = { name: 'verify', arguments: { workspace: topic.id, fixes } };
    const { json } = await service.call('POST', '/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/call', params });
    assertHas(json.result.structuredContent, { commit: topic.commit, verdicts: failsAtItsCommit.verdicts });
  });

  await t.test('is tried at a ref that the request names', async () => {
    for (const request of [{ fixes: asFixes(topic, onMain) }, { repo: 'owner/project', fixes: asFixes(topic, open) }]) {
      const run = await service.run({ ...request, ref: main, provider });
      assert.deepEqual([run.commit, ...run.verdicts.map((each) => each.verdict)], [main, 'passes', 'passes']);
    }
  });

  await t.test('is refused where there is no one place to try it', async () => {
    const bare = await createWorkspace(service);
    await refuses({ repo: 'owner/project', fixes: asFixes(topic, onMain) }, /'fix1' is a workspace at commit .*give 'ref'/);
    await refuses({ repo: 'owner/open', fixes }, /of 'owner\/project', but 'repo' is 'owner\/open'/);
    await refuses({ fixes: asFixes(topic, open) }, /an earlier one is of 'owner\/project'/);
    await refuses({ workspace: topic.id, fixes: [...fixes, { id: 'p', patch: 'x' }] }, /applied twice; leave out/);
    await refuses({ workspace: bare.id, fixes: asFixes(bare) }, /has no commit/);
    await refuses({ workspace: topic.id, repo: 'owner/project', fixes }, /not both/);
  });

  await t.test('gives a source that is judged like one that was named', async () => {
    assertHas(await service.run({ fixes: asFixes(open) }), { provider: 'actions', reason: { code: 'would_be_public' } });
    const token = await service.createToken('exec:ask', 'owner/project');
    assertHas(await service.call('POST', '/v1/runs', { fixes }, { token }), { status: 404 });
    const own = await createWorkspace(service, { repo: 'owner/project', ref: 'topic' }, { token });
    const waiting = await service.submit({ command: 'true', provider, fixes: asFixes(own) }, { token });
    assertHas(waiting, { state: 'awaiting_approval', repo: 'owner/project' });
  });
});
