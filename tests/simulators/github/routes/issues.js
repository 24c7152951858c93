// Comments in the conversation of an issue or a pull request.
import { demand } from '../access.js';
import { issueCommentJson } from '../comment-shapes.js';
import { created, found, ok, paged } from '../reply.js';
import { acrossRepo, react, readText, updatedSince } from './comments.js';

// Which permission is needed depends on whether the issue is a pull request.
function admit({ credential, repo }, issue, level) {
  demand(credential, repo, `${issue.isPull ? 'pull_requests' : 'issues'}:${level}`);
}

function findIssue(request, level) {
  const { repo, params } = request;
  const issue = found(repo.issues.find(({ number }) => number === params.issue_number));
  admit(request, issue, level);
  return issue;
}

function findComment(request, level) {
  const comments = request.repo.issues.flatMap((issue) => issue.comments);
  const comment = found(comments.find(({ id }) => id === request.params.comment_id));
  admit(request, comment.issue, level);
  return comment;
}

function list(request) {
  const { comments } = findIssue(request, 'read');
  return paged(request, updatedSince(request, comments), issueCommentJson);
}

function listAll(request) {
  const all = request.repo.issues.flatMap((issue) => issue.comments);
  return paged(request, acrossRepo(request, all), issueCommentJson);
}

function create(request) {
  const issue = findIssue(request, 'write');
  const comment = issue.comment({ user: request.credential.user.login, body: readText(request) });
  return created(issueCommentJson(comment));
}

function update(request) {
  const comment = findComment(request, 'write');
  comment.edit(readText(request), { user: request.credential.user.login });
  return ok(issueCommentJson(comment));
}

export const issueRoutes = {
  'issues/list-comments': { answer: list },
  'issues/list-comments-for-repo': { needs: 'issues:read', answer: listAll },
  'issues/get-comment': { answer: (r) => ok(issueCommentJson(findComment(r, 'read'))) },
  'issues/create-comment': { answer: create },
  'issues/update-comment': { answer: update },
  'reactions/create-for-issue-comment': { answer: (r) => react(r, findComment(r, 'write')) },
};
