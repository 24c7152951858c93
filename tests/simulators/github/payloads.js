// Webhook payloads: GitHub's published examples, with the simulator's facts laid over them.
import { createRequire } from 'node:module';

import { checkJson, checkSuiteJson, NO_COMMIT } from './check-shapes.js';
import { installationJson, nodeId, repoJson, simpleCommitJson, userJson } from './shapes.js';

export const shortRef = (ref) => ref.replace(/^refs\/(heads|tags)\//, '');

// Links in the example are pointed at the simulator, so that nothing can follow one to GitHub.
function example(gh, event, action) {
  const events = createRequire(import.meta.url)('@octokit/webhooks-examples');
  const { examples } = events.find(({ name }) => name === event);
  const text = JSON.stringify(examples.find((each) => each.action === action) ?? examples[0]);
  const { organization, installation, repository, sender, ...rest } = JSON.parse(
    text.replaceAll('https://api.github.com', gh.apiUrl).replaceAll('https://github.com', gh.url),
  );
  return rest;
}

// Objects in `fields` are merged into the example's, one level deep.
export function buildPayload(gh, event, fields, repo, sender) {
  const payload = example(gh, event, fields.action);
  for (const [key, value] of Object.entries(fields)) {
    payload[key] = value?.constructor === Object ? { ...payload[key], ...value } : value;
  }
  if (repo) payload.repository = repoJson(repo);
  if (sender) payload.sender = userJson(gh, sender);
  if (repo?.installation) {
    payload.installation = { id: repo.installation.id, node_id: nodeId('I', repo.installation.id) };
  }
  return payload;
}

export function pushFields(repo, { ref, before, after, user }) {
  const head = after && {
    ...simpleCommitJson(repo.git.resolve(after)),
    distinct: true,
    url: `${repo.htmlUrl}/commit/${after}`,
  };
  return {
    ref,
    before: before ?? NO_COMMIT,
    after: after ?? NO_COMMIT,
    created: !before,
    deleted: !after,
    forced: false,
    base_ref: null,
    compare: `${repo.htmlUrl}/compare/${shortRef(ref)}`,
    commits: head ? [head] : [],
    head_commit: head,
    pusher: { name: user.login, email: repo.identity(user).email },
  };
}

export function checkSuiteFields(repo, { ref, before, after }) {
  const push = { head_branch: shortRef(ref), before: before ?? NO_COMMIT };
  return { action: 'requested', check_suite: { ...checkSuiteJson(repo, after), ...push } };
}

export function checkRunFields(repo, check) {
  const { head_commit, check_runs_url, ...suite } = checkSuiteJson(repo, check.head_sha);
  return { check_run: { ...checkJson(repo, check), check_suite: suite } };
}

export function mergeGroupFields(repo, { headSha, headRef, baseSha, baseRef }) {
  const group = {
    head_sha: headSha,
    head_ref: headRef,
    base_sha: baseSha,
    base_ref: baseRef,
    head_commit: simpleCommitJson(repo.git.resolve(headSha)),
  };
  return { merge_group: group };
}

function briefRepoJson(repo) {
  const { id, node_id, name, full_name } = repoJson(repo);
  return { id, node_id, name, full_name, private: repo.private };
}

export function installationFields(installation, action, repos) {
  const repositories = repos?.map(briefRepoJson);
  return { action, installation: installationJson(installation), repositories };
}

export function installationRepositoriesFields(installation, action, repos) {
  return {
    action,
    installation: installationJson(installation),
    repository_selection: 'selected',
    repositories_added: [],
    repositories_removed: [],
    [`repositories_${action}`]: repos.map(briefRepoJson),
    requester: null,
  };
}
