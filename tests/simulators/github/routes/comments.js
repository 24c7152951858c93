// What the routes for both kinds of comment share.
import { reactionJson } from '../comment-shapes.js';
import { bodyProblem } from '../comments.js';
import { created, invalid, ok } from '../reply.js';

export function readText({ body }) {
  const problem = bodyProblem(body.body);
  if (problem) throw invalid(problem);
  return body.body;
}

export function updatedSince({ gh, query }, comments) {
  const since = query.since ? Date.parse(query.since) - gh.settings.clockSkewMs : 0;
  return comments.filter(({ updatedAt }) => updatedAt >= since);
}

// For the lists that span a repository. `direction` is ignored without `sort`.
export function acrossRepo(request, all) {
  const { sort, direction } = request.query;
  const time = sort === 'updated' ? 'updatedAt' : 'createdAt';
  const comments = updatedSince(request, all).sort((a, b) => a[time] - b[time] || a.id - b.id);
  return sort && direction === 'desc' ? comments.reverse() : comments;
}

// The same reaction again is answered with the first, and 200.
export function react({ gh, credential: { user }, body: { content } }, { reactions }) {
  const earlier = reactions.find((each) => each.user === user && each.content === content);
  if (earlier) return ok(reactionJson(gh, earlier));
  reactions.push({ id: gh.nextId(), user, content, createdAt: Date.now() });
  return created(reactionJson(gh, reactions.at(-1)));
}
