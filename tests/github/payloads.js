// Webhook payloads: GitHub's published examples, with the simulator's facts laid over them.
import { createRequire } from 'node:module';

import { appJson, nodeId, pullsAtJson, repoJson, simpleCommitJson, userJson } from './shapes.js';

const NO_COMMIT = '0'.repeat(40);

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
  const { gh } = repo;
  const id = repo.checkSuiteId(after);
  const url = `${repo.apiUrl}/check-suites/${id}`;
  const suite = {
    id,
    node_id: nodeId('CS', id),
    url,
    check_runs_url: `${url}/check-runs`,
    head_branch: shortRef(ref),
    head_sha: after,
    head_commit: simpleCommitJson(repo.git.resolve(after)),
    status: 'queued',
    conclusion: null,
    before: before ?? NO_COMMIT,
    after,
    pull_requests: pullsAtJson(repo, after),
    app: appJson(gh, gh.app),
    created_at: gh.timestamp(Date.now()),
    updated_at: gh.timestamp(Date.now()),
  };
  return { action: 'requested', check_suite: suite };
}

export function mergeGroupFields(repo, { headSha, headRef, baseSha, baseRef }) {
  const group = {
    head_sha: headSha,
    head_ref: headRef,
    base_sha: baseSha,
    base_ref: baseRef,
    head_commit: simpleCommitJson(repo.git.resolve(headSha)),
  };
  return { action: 'checks_requested', merge_group: group };
}
