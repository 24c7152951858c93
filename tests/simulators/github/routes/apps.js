// The App, its installations and tokens, and what a credential can ask about itself.
import { grants } from '../access.js';
import { convert } from '../manifest.js';
import { created, found, noContent, ok, paged, Refusal } from '../reply.js';
import { appJson, installationJson, repoJson, userJson } from '../shapes.js';

function listInstallations(request) {
  const since = request.query.since ? Date.parse(request.query.since) : 0;
  const { installations, settings } = request.gh;
  const isRecent = ({ createdAt }) => createdAt + settings.clockSkewMs >= since;
  return paged(request, [...installations.values()].filter(isRecent), installationJson);
}

function listRepos(request) {
  const repos = request.gh.repos.filter(request.credential.covers);
  const reply = paged(request, repos, repoJson, 'repositories');
  return ok({ ...reply.json, repository_selection: 'selected' }, reply.headers);
}

// Returns undefined if the request names no repository.
function chooseRepos(gh, installation, { repositories = [], repository_ids: ids = [] }) {
  const reachable = gh.repos.filter((repo) => repo.installation === installation);
  const chosen = [
    ...repositories.map((name) => reachable.find((r) => r.isNamed(`${r.owner.login}/${name}`))),
    ...ids.map((id) => reachable.find((repo) => repo.id === id)),
  ];
  if (chosen.includes(undefined)) {
    const message =
      'There is at least one repository that does not exist or is not accessible to the ' +
      'parent installation.';
    throw new Refusal(422, message);
  }
  return chosen.length > 0 ? chosen : undefined;
}

function choosePermissions(installation, { permissions = {} }) {
  const wanted = Object.entries(permissions);
  if (!wanted.every(([name, level]) => grants(installation.permissions, `${name}:${level}`))) {
    throw new Refusal(422, 'The permissions requested are not granted to this installation.');
  }
  return wanted.length > 0 ? permissions : installation.permissions;
}

const installationById = (gh, params) =>
  found([...gh.installations.values()].find(({ id }) => id === params.installation_id));

function createToken({ gh, params, body }) {
  const installation = installationById(gh, params);
  if (installation.suspended) throw new Refusal(403, 'This installation has been suspended');

  const repos = chooseRepos(gh, installation, body);
  const permissions = choosePermissions(installation, body);
  const credential = gh.credentials.issueInstallation(installation, permissions, repos);
  return created({
    token: credential.token,
    expires_at: gh.timestamp(credential.expiresAt),
    permissions: credential.permissions,
    repository_selection: 'selected',
    repositories: repos?.map(repoJson),
  });
}

function revokeToken({ gh, credential }) {
  gh.credentials.revoke(credential);
  return noContent();
}

function getUser({ gh, credential: { user } }) {
  return ok({
    ...userJson(gh, user),
    name: null,
    company: null,
    blog: '',
    location: null,
    email: null,
    hireable: null,
    bio: null,
    public_repos: 0,
    public_gists: 0,
    followers: 0,
    following: 0,
    created_at: gh.timestamp(user.createdAt),
    updated_at: gh.timestamp(user.createdAt),
  });
}

function getRateLimit({ gh, credential }) {
  const core = gh.rateLimits.quotaOf(credential).summary();
  const search = { limit: 30, used: 0, remaining: 30, reset: core.reset };
  return ok({ resources: { core, search }, rate: core });
}

export const appRoutes = {
  'apps/get-authenticated': { as: 'jwt', answer: ({ gh }) => ok(appJson(gh, gh.app)) },
  'apps/create-from-manifest': { as: 'anonymous', answer: convert },
  'apps/get-repo-installation': {
    as: 'jwt',
    answer: ({ repo }) => ok(installationJson(found(repo.installation))),
  },
  'apps/get-installation': {
    as: 'jwt',
    answer: ({ gh, params }) =>
      ok(installationJson(installationById(gh, params))),
  },
  'apps/list-installations': { as: 'jwt', answer: listInstallations },
  'apps/list-repos-accessible-to-installation': { as: 'installation', answer: listRepos },
  'apps/create-installation-access-token': { as: 'jwt', answer: createToken },
  'apps/revoke-installation-access-token': { as: 'installation', answer: revokeToken },
  'users/get-authenticated': { as: 'personal', answer: getUser },
  'rate-limit/get': { answer: getRateLimit },
};
