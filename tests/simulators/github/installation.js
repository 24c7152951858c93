// The App's installation on an account, and what the account's owner can do to it.

export class Installation {
  suspended = false;
  createdAt = Date.now();

  constructor(gh, account) {
    Object.assign(this, { gh, account, id: gh.nextId(), permissions: { ...gh.app.permissions } });
  }

  get repos() {
    return this.gh.repos.filter((repo) => repo.installation === this);
  }

  get deleted() {
    return this.gh.installations.get(this.account) !== this;
  }

  // Covers `repos` without a word.
  cover(repos) {
    if (this.deleted) throw new Error('the installation has been deleted');
    const foreign = repos.find((repo) => repo.owner !== this.account);
    if (foreign) throw new Error(`${foreign.fullName} belongs to another account`);
    for (const repo of repos) repo.installation = this;
  }

  add(...repos) {
    this.cover(repos);
    this.gh.webhooks.installationRepositories(this, 'added', repos);
  }

  remove(...repos) {
    const foreign = repos.find((repo) => repo.installation !== this);
    if (foreign) throw new Error(`${foreign.fullName} is not in the installation`);
    for (const repo of repos) repo.installation = null;
    this.gh.webhooks.installationRepositories(this, 'removed', repos);
  }

  suspend() {
    this.suspended = true;
    this.gh.webhooks.installation(this, 'suspend');
  }

  unsuspend() {
    this.suspended = false;
    this.gh.webhooks.installation(this, 'unsuspend');
  }

  delete() {
    const { repos } = this;
    for (const repo of repos) repo.installation = null;
    this.gh.installations.delete(this.account);
    this.gh.webhooks.installation(this, 'deleted', repos);
  }
}
