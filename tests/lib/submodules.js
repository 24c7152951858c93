/** Commits a submodule, which the simulator's own commits cannot hold. */
export function addSubmodule(repo, url, sha) {
  const parent = repo.commit({ '.gitmodules': `[submodule "lib"]\n\tpath = lib\n\turl = ${url}\n` });
  const files = repo.git.files(repo.git.resolve(parent).tree).set('lib', { mode: '160000', sha });
  const author = repo.identity(repo.owner);
  const commit = { tree: repo.git.writeTree(files), parents: [parent], message: 'Add lib', author, committer: author };
  repo.git.setRef('refs/heads/main', repo.git.writeCommit(commit).sha);
}
