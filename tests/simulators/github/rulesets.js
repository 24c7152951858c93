// Branch rulesets: which rules apply to a branch, and what they refuse.
import { matchesGlobs } from './glob.js';
import { Refusal } from './reply.js';

const OPERATORS = {
  starts_with: (text, pattern) => text.startsWith(pattern),
  ends_with: (text, pattern) => text.endsWith(pattern),
  contains: (text, pattern) => text.includes(pattern),
  regex: (text, pattern) => new RegExp(pattern).test(text),
};

const breaks = (text, { operator, pattern, negate = false }) =>
  OPERATORS[operator](text, pattern) === negate;

// Each returns GitHub's complaint, if it has one. `commit` is null for a deletion.
const RULES = {
  creation: ({ commit }) => commit && 'Cannot create ref due to creations being restricted.',
  deletion: ({ commit }) => !commit && 'Cannot delete this branch',
  required_signatures: ({ commit }) =>
    commit && !commit.verified && 'Commits must have verified signatures.',
  branch_name_pattern: ({ commit, branch }, parameters) =>
    commit && breaks(branch, parameters) && 'Branch name must match a given pattern.',
  commit_message_pattern: ({ commit }, parameters) =>
    commit && breaks(commit.message, parameters) && 'Commit message must match a given pattern.',
  file_path_restriction: ({ repo, commit }, { restricted_file_paths: patterns }) =>
    commit &&
    [...repo.git.files(commit.tree).keys()].some((path) => matchesGlobs(patterns, path)) &&
    'File path is restricted',
};

export function makeRuleset(id, { include = ['**'], exclude = [], rules }) {
  const full = rules.map((rule) => (typeof rule === 'string' ? { type: rule } : rule));
  const unknown = full.find(({ type }) => !RULES[type]);
  if (unknown) throw new Error(`the rule '${unknown.type}' is not simulated`);
  return { id, include, exclude, rules: full };
}

export function rulesFor(repo, branch) {
  const source = { ruleset_source_type: 'Repository', ruleset_source: repo.fullName };
  return repo.rulesets
    .filter(
      ({ include, exclude }) => matchesGlobs(include, branch) && !matchesGlobs(exclude, branch),
    )
    .flatMap(({ id, rules }) => rules.map((rule) => ({ ...rule, ...source, ruleset_id: id })));
}

export function enforceRules(repo, ref, commit) {
  if (!ref.startsWith('refs/heads/')) return;
  const branch = ref.slice('refs/heads/'.length);
  const complaints = rulesFor(repo, branch)
    .map(({ type, parameters }) => RULES[type]({ repo, branch, commit }, parameters))
    .filter(Boolean);
  if (complaints.length > 0) {
    throw new Refusal(422, `Repository rule violations found\n\n${complaints.join('\n\n')}\n\n`);
  }
}
