// What the tests of pull requests share.

import { startApp, until } from './harness.js';

export const configured = (config) => ({ '.github/ranproof.yml': JSON.stringify(config) });
export const quick = { tasks: { test: 'true' }, pull_request: ['test'] };

/** An App whose repository has `project` as its configuration, and `files`. */
export async function startPulls(t, project, { files, config, github } = {}) {
  const all = { 'a.txt': 'one\n', ...files, ...project && configured(project) };
  const limits = { writes_per_minute: 1000, ...config?.limits };
  return startApp(t, { files: all, github, config: { ...config, limits } });
}

/** The checks of that name on the pull request's head, oldest first. */
export function checksOn(repo, { headSha }, name = 'ranproof') {
  return repo.checkRuns({ head_sha: headSha, name }).sort((a, b) => a.id - b.id);
}

/** Waits for the `count`th of them to complete. */
export function nextCheck(repo, pull, count, name) {
  const at = { headSha: pull.headSha };
  return until(() => {
    const check = checksOn(repo, at, name)[count - 1];
    return check?.status === 'completed' && check;
  }, `check ${count} of ${name ?? 'ranproof'}`);
}

/** Waits until the service has had every delivery, and has nothing left to do about any. */
export async function settle(service) {
  const sql = "SELECT COUNT(*) FROM work WHERE kind NOT IN ('sweep', 'expiry', 'poll', 'poll_repo') AND subject <> 'workspaces'";
  await service.gh.webhooks.settled();
  await until(async () => await service.sql(sql) === '0', 'the service to settle');
}
