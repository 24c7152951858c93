// What write.js and the tests agree on: the project, the service's settings, and how GitHub is saved.
import { dispatch } from '../simulators/github/actions/dispatch.js';
import { project } from '../lib/verify.js';

export const PUBLIC_URL = 'https://ranproof.example';

/** A project with one test that passes, and one that fails. */
export const FILES = {
  ...project({ test: { run: 'sh check >out.tap; ! grep -q "^not" out.tap', report: 'out.tap' } }),
  check: 'echo 1..2\necho ok 1 stays\necho not ok 2 turns\n',
};

const suggestion = (id, line, text) => ({ id, suggestions: [{ path: 'check', line, text }] });

export const FIXES = [suggestion('good', 3, 'echo ok 2 turns'), suggestion('bad', 2, 'echo not ok 1 stays')];
export const VERDICTS = { good: 'fixes', bad: 'breaks' };

export const SETTINGS = { public_url: PUBLIC_URL, limits: { actions_jobs: 4, writes_per_minute: 1000 } };

/** A reply's status and body, in a form that JSON can hold. */
export async function readReply(service, route, token) {
  const reply = await service.fetch(route, { token });
  const isJson = reply.headers.get('content-type').includes('json');
  return { status: reply.status, body: isJson ? await reply.json() : Buffer.from(await reply.arrayBuffer()).toString('latin1') };
}

function saveRepo(repo) {
  const person = ({ name, email, time }) => ({ name, email, time });
  const commits = [...repo.git.commits.values()].map(({ sha, parents, message, author, committer }) =>
    ({ sha, parents, message, author: person(author), committer: person(committer), files: repo.readFiles(sha) }));
  const runs = repo.workflowRuns().filter(({ status }) => status !== 'completed')
    .map(({ id, event, ref, headSha, status, payload }) => ({ id, event, ref, headSha, status, inputs: payload.inputs }));
  return { id: repo.id, name: repo.fullName, main: repo.sha(), commits, runs };
}

/** What a store refers to on GitHub: ids, commits, and the workflow runs that have not completed. */
export function saveGitHub(gh) {
  return { app: gh.app.id, installation: gh.repos[0].installation.id, repos: gh.repos.map(saveRepo) };
}

/** Starts a saved workflow run again, from its beginning, under the id that it had. */
async function restartRun(repo, { id, event, ref, headSha, status, inputs }) {
  const { gh } = repo;
  // A fault's condition is the first to see a new run.
  gh.inject('run', { fate: 'queued', when: (run) => Object.assign(run, { id }) });
  if (event === 'push') repo.updateRef(ref, headSha, gh.app.bot);
  else dispatch(repo, repo.actions.findWorkflow('ranproof.yml'), { ref, inputs }, gh.app.bot);
  const job = await gh.waitFor(() => repo.workflowRuns({ id })[0]?.jobs[0], 'its job');
  if (status !== 'queued') job.release();
}

/** Puts what saveGitHub() returned into a new simulator. Runs that were queued wait for `job.release()`. */
export async function restoreGitHub(gh, saved) {
  gh.app.id = saved.app;
  for (const { id, name, main, commits, runs } of saved.repos) {
    const repo = Object.assign(gh.createRepo(name, { private: true }), { id });
    repo.installation.id = saved.installation;
    for (const { files, parents, message, author, committer } of commits) {
      const blobs = Object.entries(files).map(([path, text]) => [path, { mode: '100644', sha: repo.git.write('blob', text) }]);
      repo.git.writeCommit({ tree: repo.git.writeTree(new Map(blobs)), parents, message, author, committer });
    }
    repo.git.setRef('refs/heads/main', main);
    for (const run of runs) await restartRun(repo, run);
  }
}
