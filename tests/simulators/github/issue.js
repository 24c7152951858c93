// An issue, which is also the part of a pull request that holds its number and conversation.
import { IssueComment } from './comments.js';

export class Issue {
  state = 'open';
  isPull = false;
  comments = [];
  createdAt = Date.now();
  updatedAt = Date.now();
  closedAt = null;

  constructor(repo, { user = repo.owner.login, title, body = null } = {}) {
    Object.assign(this, { repo, body, id: repo.gh.nextId(), user: repo.gh.user(user) });
    this.number = repo.issues.length + 1;
    this.title = title ?? `Issue ${this.number}`;
  }

  // Moves `updatedAt` to now, and by at least `leastMs`.
  touch(leastMs = 0) {
    this.updatedAt = Math.max(Date.now(), this.updatedAt + leastMs);
  }

  comment({ user = this.repo.owner.login, body }) {
    const comment = new IssueComment(this, this.repo.gh.user(user), body);
    comment.announce('created', comment.user);
    return comment;
  }
}
