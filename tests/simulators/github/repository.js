// A repository, and what its people can do to it without going through the REST API.
import { execFileSync } from 'node:child_process';
import { lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';

import { Actions } from './actions/actions.js';
import { GitStore } from './git.js';
import { Issue } from './issue.js';
import { PullRequest } from './pull-request.js';
import { makeRuleset } from './rulesets.js';

const ROLES = ['none', 'read', 'triage', 'write', 'maintain', 'admin'];

// What `git add -A` would commit from a work tree, as a map of files.
function readWorkTree(dir) {
  const args = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  const paths = execFileSync('git', args, { cwd: dir, encoding: 'utf8', maxBuffer: Infinity });
  const files = {};
  for (const path of paths.split('\0').filter(Boolean)) {
    const full = join(dir, path);
    const stat = lstatSync(full, { throwIfNoEntry: false });
    if (stat?.isSymbolicLink()) files[path] = { content: readlinkSync(full), mode: '120000' };
    if (stat?.isFile()) {
      files[path] = { content: readFileSync(full), mode: stat.mode & 0o100 ? '100755' : '100644' };
    }
  }
  return files;
}

const hasFields = (object, fields) =>
  Object.entries(fields).every(([key, value]) => object[key] === value);

export class Repository {
  formerNames = [];
  rulesets = [];
  // Pull requests included.
  issues = [];
  allChecks = [];
  // Every change to a ref, oldest first.
  activity = [];
  refCreatedAt = new Map();
  createdAt = Date.now();
  #roles = new Map();
  #checkSuites = new Map();
  #firstBranches = new Map();

  constructor(gh, fullName, options) {
    const { files, directory, parent = null, defaultBranch = 'main', installed = true } = options;
    const [owner, name] = fullName.split('/');
    Object.assign(this, {
      gh,
      name,
      parent,
      defaultBranch,
      id: gh.nextId(),
      owner: gh.user(owner),
    });
    this.private = options.private ?? false;
    this.installation = installed ? gh.installation(owner) : null;
    this.git = new GitStore(join(gh.dir, 'repos', `${this.id}.git`), defaultBranch, parent?.git);
    this.actions = new Actions(this);

    // The first commit is history: it raises no event and starts no workflow.
    if (files || directory) {
      const all = { ...(directory && readWorkTree(directory)), ...files };
      const { sha } = this.writeCommit([], all, 'Initial commit', this.owner);
      this.git.setRef(`refs/heads/${defaultBranch}`, sha);
      this.#firstBranches.set(sha, defaultBranch);
    }
  }

  get fullName() {
    return `${this.owner.login}/${this.name}`;
  }

  get apiUrl() {
    return `${this.gh.apiUrl}/repos/${this.fullName}`;
  }

  get htmlUrl() {
    return `${this.gh.url}/${this.fullName}`;
  }

  get cloneUrl() {
    return `${this.htmlUrl}.git`;
  }

  get pulls() {
    return this.issues.filter((issue) => issue.isPull);
  }

  isNamed(fullName) {
    return this.fullName.toLowerCase() === fullName.toLowerCase();
  }

  rename(name) {
    this.formerNames.push(this.fullName.toLowerCase());
    const from = this.name;
    this.name = name;
    this.gh.webhooks.renamed(this, from);
  }

  fork(login) {
    const options = { parent: this, defaultBranch: this.defaultBranch, private: this.private };
    return this.gh.createRepo(`${login}/${this.name}`, { ...options, installed: false });
  }

  addUser(login, role) {
    if (!ROLES.includes(role)) throw new Error(`no role '${role}'`);
    this.#roles.set(this.gh.user(login), role);
  }

  // 'none' for strangers, who can still read a public repository.
  roleOf(user) {
    return this.#roles.get(user) ?? (user === this.owner ? 'admin' : 'none');
  }

  canPush(user) {
    return ROLES.indexOf(this.roleOf(user)) >= ROLES.indexOf('write');
  }

  addRuleset(options) {
    this.rulesets.push(makeRuleset(this.gh.nextId(), options));
  }

  branches() {
    const heads = [...this.git.refs.keys()].filter((ref) => ref.startsWith('refs/heads/'));
    return heads.map((ref) => ref.slice('refs/heads/'.length)).sort();
  }

  sha(ref = this.defaultBranch) {
    return this.git.resolve(ref)?.sha;
  }

  // Maps each path in a commit to its text.
  readFiles(ref) {
    const files = [...this.git.files(this.git.resolve(ref).tree)];
    return Object.fromEntries(
      files.map(([path, { sha }]) => [path, `${this.git.read('blob', sha)}`]),
    );
  }

  identity(user) {
    const email = `${user.id}+${user.login}@users.noreply.github.com`;
    return { name: user.login, email, time: this.gh.now(), user };
  }

  // `changes` maps paths to content, to { content, mode }, or to null for a deletion.
  writeCommit(parents, changes, message, user) {
    const files =
      parents.length > 0 ? this.git.files(this.git.resolve(parents[0]).tree) : new Map();
    for (const [path, change] of Object.entries(changes)) {
      if (change === null) {
        files.delete(path);
        continue;
      }
      const mode = change.mode ?? files.get(path)?.mode ?? '100644';
      files.set(path, { mode, sha: this.git.write('blob', change.content ?? change) });
    }
    const author = this.identity(user);
    const tree = this.git.writeTree(files);
    return this.git.writeCommit({ tree, parents, message, author, committer: author });
  }

  // Pushes one commit, and returns its SHA. A new branch starts at `from`.
  commit(changes, options = {}) {
    const { branch = this.defaultBranch, from, message = 'Change files' } = options;
    const user = this.gh.user(options.user ?? this.owner.login);
    const parent = this.sha(`refs/heads/${branch}`) ?? this.sha(from);
    const { sha } = this.writeCommit(parent ? [parent] : [], changes, message, user);
    this.updateRef(`refs/heads/${branch}`, sha, user);
    return sha;
  }

  tag(name, ref) {
    this.updateRef(`refs/tags/${name}`, this.sha(ref), this.owner);
  }

  // Moves a ref, or deletes it if `sha` is null, with all that follows from a push.
  updateRef(ref, sha, user) {
    const push = { ref, before: this.git.refs.get(ref) ?? null, after: sha, user };
    this.git.setRef(ref, sha);
    this.activity.push({ ...push, id: this.gh.nextId(), time: Date.now() });
    if (sha && ref.startsWith('refs/heads/') && !this.#firstBranches.has(sha)) {
      this.#firstBranches.set(sha, ref.slice('refs/heads/'.length));
    }
    this.gh.webhooks.push(this, push);
    this.actions.onPush(push);
    if (!sha) return;
    for (const pull of this.gh.repos.flatMap((repo) => repo.pulls)) {
      if (pull.follows(this, ref)) pull.synchronize(sha, user);
    }
  }

  openPull(options) {
    return new PullRequest(this, options);
  }

  openIssue(options) {
    this.issues.push(new Issue(this, options));
    return this.issues.at(-1);
  }

  // A check run is stored under the API's own property names, so tests read what was sent.
  addCheck(fields) {
    const check = {
      id: this.gh.nextId(),
      status: 'queued',
      conclusion: null,
      external_id: '',
      details_url: null,
      started_at: this.gh.timestamp(Date.now()),
      completed_at: null,
      output: { title: null, summary: null, text: null },
      annotations: [],
      actions: [],
      ...fields,
    };
    this.allChecks.push(check);
    return check;
  }

  // The App has one check suite for each commit.
  checkSuiteId(sha) {
    if (!this.#checkSuites.has(sha)) this.#checkSuites.set(sha, this.gh.nextId());
    return this.#checkSuites.get(sha);
  }

  // The branch to which a commit was first pushed. A fork's commit has none.
  checkSuiteBranch(sha) {
    return this.#firstBranches.get(sha) ?? null;
  }

  #ownCheck({ id }) {
    const [check] = this.checkRuns({ id });
    if (!check) throw new Error(`the App has no check run ${id}`);
    return check;
  }

  pressButton(checkRun, identifier, { user = this.owner.login } = {}) {
    const check = this.#ownCheck(checkRun);
    if (!check.actions.some((action) => action.identifier === identifier)) {
      throw new Error(`the check run has no button '${identifier}'`);
    }
    const extra = { requested_action: { identifier } };
    this.gh.webhooks.checkRun(this, check, 'requested_action', this.gh.user(user), extra);
  }

  // As "Re-run". The check run stays as it is: making a new one is the App's job.
  rerequest(checkRun, { user = this.owner.login } = {}) {
    const check = this.#ownCheck(checkRun);
    if (check.status !== 'completed') throw new Error('only a completed check can be run again');
    this.gh.webhooks.checkRun(this, check, 'rerequested', this.gh.user(user));
  }

  // As "Re-run all checks".
  rerequestSuite(sha, { user = this.owner.login } = {}) {
    if (!this.git.commits.has(sha)) throw new Error(`no commit ${sha}`);
    this.gh.webhooks.suiteRerequested(this, sha, this.gh.user(user));
  }

  // The App's check runs, oldest first, whose fields equal those in `filter`.
  checkRuns(filter = {}) {
    return this.allChecks.filter((check) => !check.job && hasFields(check, filter));
  }

  workflowRuns(filter = {}) {
    return this.actions.runs.filter((run) => hasFields(run, filter));
  }

  // Both wait for a completed one, unless `filter` names another status.
  waitForCheck(filter = {}, timeoutMs) {
    const probe = () => this.checkRuns({ status: 'completed', ...filter }).at(-1);
    return this.gh.waitFor(probe, `a check run ${JSON.stringify(filter)}`, timeoutMs);
  }

  waitForRun(filter = {}, timeoutMs) {
    const probe = () => this.workflowRuns({ status: 'completed', ...filter }).at(-1);
    return this.gh.waitFor(probe, `a workflow run ${JSON.stringify(filter)}`, timeoutMs);
  }
}
