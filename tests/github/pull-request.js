// A pull request's life, as its author and the merge queue drive it.

export class PullRequest {
  state = 'open';
  createdAt = Date.now();
  updatedAt = Date.now();
  closedAt = null;

  // Commits `files` to `branch` first, if given. With `fork`, that is in the author's fork.
  constructor(repo, options = {}) {
    const { gh } = repo;
    const { user = repo.owner.login, files, fork = false, draft = false, body = null } = options;
    Object.assign(this, { repo, draft, body, id: gh.nextId(), user: gh.user(user) });
    this.number = repo.pulls.length + 1;
    this.title = options.title ?? `Change ${this.number}`;
    this.base = options.base ?? repo.defaultBranch;
    this.baseSha = repo.sha(this.base);
    this.branch = options.branch ?? `change-${this.number}`;
    this.headRepo = fork ? (gh.findRepo(`${user}/${repo.name}`) ?? repo.fork(user)) : repo;

    if (files) this.headRepo.commit(files, { branch: this.branch, from: this.baseSha, user });
    const sha = this.headRepo.sha(`refs/heads/${this.branch}`);
    if (!sha) throw new Error('a pull request needs `files`, or a `branch` that exists');
    this.#setHead(sha);
    repo.pulls.push(this);
    this.#announce('opened', this.user);
  }

  #setHead(sha) {
    this.headSha = sha;
    this.repo.git.setRef(`refs/pull/${this.number}/head`, sha);
  }

  #announce(action, sender, extra) {
    this.updatedAt = Date.now();
    this.repo.gh.webhooks.pullRequest(this, action, sender, extra);
  }

  #actor(login) {
    return login ? this.repo.gh.user(login) : this.user;
  }

  follows(repo, ref) {
    return this.state === 'open' && repo === this.headRepo && ref === `refs/heads/${this.branch}`;
  }

  synchronize(sha, sender) {
    const before = this.headSha;
    this.#setHead(sha);
    this.#announce('synchronize', sender, { before, after: sha });
  }

  changes() {
    return this.repo.git.diff(this.baseSha, this.headSha);
  }

  // Returns the new head's SHA.
  push(files, { user = this.user.login, message } = {}) {
    return this.headRepo.commit(files, { branch: this.branch, user, message });
  }

  markReady({ user } = {}) {
    this.draft = false;
    this.#announce('ready_for_review', this.#actor(user));
  }

  close({ user } = {}) {
    Object.assign(this, { state: 'closed', closedAt: Date.now() });
    this.#announce('closed', this.#actor(user));
  }

  reopen({ user } = {}) {
    Object.assign(this, { state: 'open', closedAt: null });
    this.#setHead(this.headRepo.sha(`refs/heads/${this.branch}`));
    this.#announce('reopened', this.#actor(user));
  }

  // Lays the changed files over the base branch, on a branch of the merge queue's.
  enqueue({ user = this.repo.owner.login } = {}) {
    const { repo } = this;
    const queue = repo.gh.user('github-merge-queue[bot]');
    const changes = {};
    for (const { status, path, oldPath, mode, sha } of this.changes()) {
      if (oldPath) changes[oldPath] ??= null;
      changes[path] = status === 'removed' ? null : { content: repo.git.read('blob', sha), mode };
    }
    const baseSha = repo.sha(this.base);
    const message = `Merge pull request #${this.number}`;
    const group = {
      baseRef: `refs/heads/${this.base}`,
      baseSha,
      headRef: `refs/heads/gh-readonly-queue/${this.base}/pr-${this.number}-${baseSha}`,
      headSha: repo.writeCommit([baseSha, this.headSha], changes, message, queue).sha,
    };
    repo.updateRef(group.headRef, group.headSha, queue);
    repo.gh.webhooks.mergeGroup(repo, group, repo.gh.user(user));
    return group;
  }
}
