// Reading pull requests.
import { found, ok, paged } from '../reply.js';
import { fileJson, pullJson, simplePullJson } from '../shapes.js';

const MAX_FILES = 3000;

export const findPull = ({ repo, params }) =>
  found(repo.pulls.find(({ number }) => number === params.pull_number));

function listPulls(request) {
  const { state = 'open', head, base, sort = 'created', direction } = request.query;
  const pulls = request.repo.pulls.filter(
    (pull) =>
      (state === 'all' || pull.state === state) &&
      (!base || pull.base === base) &&
      (!head || head === `${pull.headRepo.owner.login}:${pull.branch}`),
  );
  if (sort === 'updated') pulls.sort((a, b) => a.updatedAt - b.updatedAt);
  if (direction ? direction === 'desc' : sort === 'created') pulls.reverse();
  return paged(request, pulls, simplePullJson);
}

function listFiles(request) {
  const pull = findPull(request);
  const shape = (change) => fileJson(pull.repo, pull.headSha, change);
  return paged(request, pull.changes().slice(0, MAX_FILES), shape);
}

// The newer API version drops two properties, which the description still requires.
function upgrade(reply) {
  const trim = ({ merge_commit_sha, assignee, ...rest }) => rest;
  return { ...reply, json: Array.isArray(reply.json) ? reply.json.map(trim) : trim(reply.json) };
}

const needs = 'pull_requests:read';

export const pullRoutes = {
  'pulls/get': { needs, upgrade, answer: (request) => ok(pullJson(findPull(request))) },
  'pulls/list': { needs, upgrade, answer: listPulls },
  'pulls/list-files': { needs, answer: listFiles },
};
