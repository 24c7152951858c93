// What scripts/rehearse shows: the real service, as an App on the simulator.
import path from 'node:path';

import { branchesGone, readTree, root, startApp, withCleanup } from './lib/harness.js';

const say = (text = '') => console.log(text);
const quote = (text) => say(text.trimEnd().replace(/^/gm, '    '));

async function show({ gh, repo }, title, act) {
  const seen = gh.writes().length;
  say(`\n▶ ${title}`);
  const { headSha } = act();
  const { conclusion, output } = await repo.waitForCheck({ head_sha: headSha });
  await branchesGone(repo);
  say('\n  What ranproof wrote to GitHub:');
  quote(gh.writes().slice(seen).map(({ method, path: route }) => `${method} ${route}`).join('\n'));
  say(`\n  The check on ${headSha.slice(0, 7)}, ranproof: ${conclusion} (${output.title})\n`);
  quote([output.summary, output.text ?? ''].join('\n\n'));
}

await withCleanup(async (scope) => {
  const files = readTree(path.join(root, 'examples/calc'));
  const app = await startApp(scope, { files, github: { pathPrefix: [] } });
  const { gh, repo, service } = app;
  say(`A simulator of GitHub is at ${gh.url}, and ranproof is its App at ${service.url}.`);
  say(`The repository ${repo.fullName} holds examples/calc. Its .github/ranproof.yml says:\n`);
  quote(files['.github/ranproof.yml']);

  let pull;
  await show(app, 'A writer opens a pull request.',
    () => (pull = repo.openPull({ user: 'writer', files: { README: 'A calculator.\n' } })));
  await show(app, 'They push a commit that breaks multiplication.', () => {
    pull.push({ 'calc.c': files['calc.c'].replace('value *=', 'value +=') });
    return pull;
  });
  await show(app, 'Someone without write access opens one from a fork.',
    () => repo.openPull({ user: 'outsider', fork: true, files: { README: 'Hello.\n' } }));
  say('\nNone of this touched github.com. docs/reference/github-app.md shows how to set up a real App.');
});
