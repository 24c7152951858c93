// Where a review comment stands in a pull request's diff, and how it follows its lines.

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const CONTEXT = 3;

function readLines(git, sha, path) {
  const entry = git.lookup(git.resolve(sha), path);
  const bytes = entry && git.read('blob', entry.sha);
  return `${bytes ?? ''}`.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function parseHunk(row) {
  const match = HUNK.exec(row);
  if (!match) return null;
  const [, left, removed = 1, right, added = 1] = match;
  return { left: +left, removed: +removed, right: +right, added: +added };
}

// Returns the position of a line in a file's patch, and its hunk as far as that line; or null.
function findInPatch(rows, side, line) {
  const [counter, skipped] = side === 'LEFT' ? ['left', /^[+\\]/] : ['right', /^[-\\]/];
  let [start, next] = [0, 0];
  for (const [position, row] of rows.entries()) {
    const hunk = parseHunk(row);
    if (hunk) [start, next] = [position, hunk[counter]];
    else if (!skipped.test(row) && next++ === line) {
      return { position, hunk: rows.slice(start, position + 1).join('\n') };
    }
  }
  return null;
}

// A line outside the diff is shown with the lines above it.
function contextHunk(lines, line) {
  const shown = lines.slice(Math.max(line - 1 - CONTEXT, 0), line);
  const range = `${line - shown.length + 1},${shown.length}`;
  return `@@ -${range} +${range} @@\n ${shown.join(' ').replace(/\n$/, '')}`;
}

// Returns how far a patch without context moves some lines, or null if it changes or parts them.
function displacement(rows, first, last) {
  let distance = 0;
  for (const { left, removed, added } of rows.map(parseHunk).filter(Boolean)) {
    // A hunk that removes nothing inserts after the line `left`.
    const [from, to] = removed > 0 ? [left, left + removed - 1] : [left + 1, left];
    if (to < first) distance += added - removed;
    else if (from <= last) return null;
  }
  return distance;
}

// `original` and `current` are each { commitId, line, startLine, position }.
export class Anchor {
  #pull;

  // Without a `line`, the comment is on the whole file, which GitHub reports as line 1.
  constructor(pull, commitId, { path, line, start_line: startLine = null, side, start_side }) {
    this.#pull = pull;
    Object.assign(this, { path, side: side ?? 'RIGHT', isFile: line === undefined, hunk: '' });
    this.startSide = startLine === null ? null : (start_side ?? this.side);
    this.original = { commitId, line: line ?? 1, startLine, position: 1 };
    if (!this.isFile) this.#place();
    this.current = this.original;
    this.follow();
  }

  #locate(commitId, line) {
    const { git } = this.#pull.repo;
    const rows = git.patch(`${this.#pull.baseSha}...${commitId}`, this.path, CONTEXT);
    return findInPatch(rows, this.side, line);
  }

  #place() {
    const { repo, baseSha } = this.#pull;
    const { commitId, line, startLine } = this.original;
    const lines = readLines(repo.git, this.side === 'LEFT' ? baseSha : commitId, this.path);
    if (!lines[line - 1]) throw new Error(`${this.path} has no line ${line}`);
    if (this.startSide === this.side && !(startLine >= 1 && startLine < line)) {
      throw new Error('start_line must precede line');
    }
    const place = this.#locate(commitId, line);
    this.hunk = place?.hunk ?? contextHunk(lines, line);
    this.original.position = place?.position ?? 1;
  }

  // How far the lines have moved by the pull request's head, or null if they are gone.
  #distance() {
    const { repo, headSha } = this.#pull;
    const { commitId, line, startLine } = this.original;
    if (this.isFile) return this.#pull.changes().some(({ path }) => path === this.path) ? 0 : null;
    if (this.side === 'LEFT') return this.#locate(headSha, line) ? 0 : null;
    const first = this.startSide === 'RIGHT' ? startLine : line;
    return displacement(repo.git.patch(`${commitId}..${headSha}`, this.path, 0), first, line);
  }

  // An outdated comment stays at the last commit that had its lines.
  follow() {
    const { headSha } = this.#pull;
    const { original } = this;
    if (headSha === original.commitId) {
      this.current = original;
      return;
    }
    const distance = this.#distance();
    if (distance === null) {
      this.current = { ...this.current, line: null, startLine: null, position: null };
      return;
    }
    const line = original.line + distance;
    const startLine =
      this.startSide === 'RIGHT' ? original.startLine + distance : original.startLine;
    const position = this.isFile ? 1 : (this.#locate(headSha, line)?.position ?? 1);
    this.current = { commitId: headSha, line, startLine, position };
  }
}
