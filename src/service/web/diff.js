// A fix, as rows to show. Every line of a patch gets a row, so that no change is hidden.
import { bytesOf } from './format.js';

/** @typedef {{ kind: 'file' | 'hunk' | 'added' | 'removed' | 'context' | 'other', text: string, before?: number, after?: number }} DiffRow */

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
/** @type {Record<string, DiffRow['kind']>} */
const KINDS = { '+': 'added', '-': 'removed', ' ': 'context' };

/** @param {string} text */
const linesOf = (text) => (text ? text.replace(/\r?\n$/, '').split(/\r?\n/) : []);

/** The file that a pair of "---" and "+++" lines names. @param {string[]} pair */
function fileName(pair) {
  const [from, to] = pair.map((line) => line.slice(4).split('\t')[0].replace(/^[ab]\//, ''));
  if (from === '/dev/null') return `${to} (new)`;
  if (to === '/dev/null') return `${from} (deleted)`;
  return from === to ? to : `${from} → ${to}`;
}

/** @param {string} patch */
function patchRows(patch) {
  const lines = linesOf(patch);
  /** @type {DiffRow[]} */
  const rows = [];
  let [before, after, inHunk] = [0, 0, false];
  for (let i = 0; i < lines.length; i++) {
    const line = lines[i];
    const hunk = HUNK.exec(line);
    const kind = inHunk && KINDS[line[0] ?? ' '];
    if (line.startsWith('--- ') && lines[i + 1]?.startsWith('+++ ') && lines[i + 2]?.startsWith('@@')) {
      // These headers add nothing to the file's name.
      while (rows.at(-1)?.kind === 'other' && /^(diff|index) /.test(rows[rows.length - 1].text)) rows.pop();
      rows.push({ kind: 'file', text: fileName([line, lines[++i]]) });
    } else if (line.startsWith('@@')) {
      [before, after, inHunk] = [Number(hunk?.[1] ?? NaN), Number(hunk?.[2] ?? NaN), true];
      rows.push({ kind: 'hunk', text: line });
    } else if (kind) {
      rows.push({ kind, text: line.slice(1), before: kind === 'added' ? undefined : before++, after: kind === 'removed' ? undefined : after++ });
    } else {
      inHunk &&= !line.startsWith('diff ');
      rows.push({ kind: 'other', text: line });
    }
  }
  return rows;
}

/** @param {Suggestion} suggestion @returns {DiffRow[]} */
function suggestionRows({ path, start_line: start, line, text, before }) {
  const first = start || line;
  const range = first === line ? `line ${line}` : `lines ${first} to ${line}`;
  return [
    { kind: 'file', text: path },
    { kind: 'hunk', text: `${text ? 'Replaces' : 'Deletes'} ${range}` },
    ...linesOf(before ?? '').map((each, i) => /** @type {DiffRow} */ ({ kind: 'removed', text: each, before: first + i })),
    ...linesOf(text).map((each, i) => /** @type {DiffRow} */ ({ kind: 'added', text: each, after: first + i })),
  ];
}

/** @param {Fix} fix */
export function diffRows({ patch, patch_base64: base64, suggestions }) {
  if (suggestions) return suggestions.flatMap(suggestionRows);
  return patchRows(base64 ? new TextDecoder().decode(bytesOf(base64)) : patch ?? '');
}
