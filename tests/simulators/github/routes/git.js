// The git database: trees, commits and refs.
import { demand } from '../access.js';
import { TREE_MODE } from '../git.js';
import { created, found, invalid, noContent, ok, Refusal } from '../reply.js';
import { enforceRules } from '../rulesets.js';
import { gitCommitJson, nodeId } from '../shapes.js';

const typeOf = (mode) => ({ [TREE_MODE]: 'tree', 160000: 'commit' })[mode] ?? 'blob';

export function refuseIfEmpty(repo) {
  if (repo.git.refs.size === 0) throw new Refusal(409, 'Git Repository is empty.');
}

export function findCommit(repo, name) {
  const commit = repo.git.resolve(name);
  if (!commit) throw new Refusal(422, `No commit found for SHA: ${name}`);
  return commit;
}

// Writing a workflow takes a permission of its own, unless some branch has that file already.
function guardWorkflows({ credential, repo }, files) {
  const tips = repo.branches().map((branch) => repo.git.resolve(`refs/heads/${branch}`));
  const isNew = ([path, { sha }]) =>
    path.startsWith('.github/workflows/') &&
    !tips.some((tip) => repo.git.lookup(tip, path)?.sha === sha);
  if ([...files].some(isNew)) demand(credential, repo, 'contents:write', 'workflows:write');
}

function checkEntry({ path, mode, type, sha, content }) {
  if (path === undefined || path.split('/').some((part) => /^(|\.|\.\.|\.git)$|\0/i.test(part))) {
    throw invalid('tree.path contains a malformed path component');
  }
  if (mode === undefined) throw invalid('Must supply a valid tree.mode');
  if (type !== undefined && type !== typeOf(mode))
    throw invalid('tree.type does not fit tree.mode');
  if ((sha === undefined) === (content === undefined)) {
    throw invalid('Must supply either tree.sha or tree.content');
  }
}

function applyEntry(git, files, { path, mode, content, sha = git.write('blob', content) }) {
  const type = typeOf(mode);
  if (sha === null) {
    if (!files.delete(path)) throw new Refusal(422, 'GitRPC::BadObjectState');
  } else if (type !== 'commit' && !git.read(type, sha)) {
    throw new Refusal(422, `tree.sha ${sha} is not a valid ${type}`);
  } else if (type === 'tree') {
    git.files(sha, `${path}/`, files);
  } else {
    files.set(path, { mode, sha });
  }
}

function baseFiles(git, base) {
  if (base === undefined) return new Map();
  const tree = git.commits.get(base)?.tree ?? base;
  if (!git.read('tree', tree)) throw new Refusal(422, 'base_tree is not a valid tree oid');
  return git.files(tree);
}

function createTree(request) {
  const { repo, body } = request;
  refuseIfEmpty(repo);
  if (body.tree.length === 0) throw invalid('Invalid tree info');
  body.tree.forEach(checkEntry);

  const files = baseFiles(repo.git, body.base_tree);
  for (const entry of body.tree) applyEntry(repo.git, files, entry);
  guardWorkflows(request, files);

  const sha = repo.git.writeTree(files);
  const tree = repo.git
    .readTree(sha)
    .map(({ name, ...entry }) => ({ path: name, type: typeOf(entry.mode), ...entry }));
  return created({ sha, url: `${repo.apiUrl}/git/trees/${sha}`, tree, truncated: false });
}

function createCommit({ gh, repo, credential, body }) {
  const { tree, message, parents = [] } = body;
  refuseIfEmpty(repo);
  if (!repo.git.read('tree', tree)) throw new Refusal(422, 'Tree SHA does not exist');
  if (!parents.every((sha) => repo.git.commits.has(sha))) {
    throw new Refusal(422, 'Parent SHA does not exist or is not a commit object');
  }
  const identity = (given) =>
    given && { ...given, time: given.date ? Date.parse(given.date) : gh.now() };
  const author = identity(body.author) ?? repo.identity(credential.user);
  const committer = { ...author, ...identity(body.committer) };
  // GitHub signs for a bot, but only if the request names nobody.
  const verified = credential.user.type === 'Bot' && !body.author && !body.committer;
  const commit = repo.git.writeCommit({ tree, parents, message, author, committer, verified });
  return created(gitCommitJson(repo, commit));
}

function refJson(repo, ref) {
  const sha = repo.git.refs.get(ref);
  return {
    ref,
    node_id: nodeId('REF', ref),
    url: `${repo.apiUrl}/git/${encodeURI(ref)}`,
    object: { type: 'commit', sha, url: `${repo.apiUrl}/git/commits/${sha}` },
  };
}

// Reads come from a replica, which may not have a new ref yet.
function visibleRefs(repo) {
  const horizon = Date.now() - repo.gh.settings.refLagMs;
  return [...repo.git.refs.keys()].filter((ref) => !(repo.refCreatedAt.get(ref) > horizon)).sort();
}

function getRef({ repo, params }) {
  refuseIfEmpty(repo);
  return ok(refJson(repo, found(visibleRefs(repo).find((ref) => ref === `refs/${params.ref}`))));
}

function listMatchingRefs({ repo, params }) {
  refuseIfEmpty(repo);
  const refs = visibleRefs(repo).filter((ref) => ref.startsWith(`refs/${params.ref}`));
  return ok(refs.map((ref) => refJson(repo, ref)));
}

function createRef(request) {
  const {
    repo,
    credential,
    body: { ref, sha },
  } = request;
  refuseIfEmpty(repo);
  if (!/^refs\/[^/]+\/./.test(ref) || ref.startsWith('refs/pull/') || !repo.git.isRefName(ref)) {
    throw invalid(`${ref} is not a valid ref name.`);
  }
  const commit = repo.git.commits.get(sha);
  if (!commit) throw new Refusal(422, 'Object does not exist');
  if (repo.git.refs.has(ref)) throw new Refusal(422, 'Reference already exists');
  // A branch named "a" rules out "a/b", and the other way round.
  const clashes = (other) => other.startsWith(`${ref}/`) || ref.startsWith(`${other}/`);
  if ([...repo.git.refs.keys()].some(clashes)) throw new Refusal(422, 'Reference update failed');
  guardWorkflows(request, repo.git.files(commit.tree));
  enforceRules(repo, ref, commit);

  repo.refCreatedAt.set(ref, Date.now());
  repo.updateRef(ref, sha, credential.user);
  return created(refJson(repo, ref));
}

function deleteRef({ repo, credential, params }) {
  const ref = `refs/${params.ref}`;
  if (!repo.git.refs.has(ref)) throw new Refusal(422, 'Reference does not exist');
  if (ref === `refs/heads/${repo.defaultBranch}` || ref.startsWith('refs/pull/')) {
    throw new Refusal(422, `Cannot delete ${ref}`);
  }
  enforceRules(repo, ref, null);
  repo.updateRef(ref, null, credential.user);
  return noContent();
}

export const gitRoutes = {
  'git/create-tree': { needs: 'contents:write', answer: createTree },
  'git/create-commit': { needs: 'contents:write', answer: createCommit },
  'git/get-ref': { needs: 'contents:read', answer: getRef },
  'git/list-matching-refs': { needs: 'contents:read', answer: listMatchingRefs },
  'git/create-ref': { needs: 'contents:write', answer: createRef },
  'git/delete-ref': { needs: 'contents:write', answer: deleteRef },
};
