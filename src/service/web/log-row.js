// One line of a log, with its colours and the matches of a search.
import { PLAIN, paint } from './ansi.js';
import { h } from './dom.js';

/** @param {import('./log.js').Line} line @param {RegExp | null} pattern */
export function logRow({ index, stream, text, styles }, pattern) {
  const found = new Uint8Array(text.length);
  const styleFrom = new Map(styles?.map(({ at, style }) => [at, style]));
  const cuts = new Set([0, ...styleFrom.keys()]);
  for (const match of pattern ? text.matchAll(pattern) : []) {
    const end = match.index + match[0].length;
    found.fill(1, match.index, end);
    cuts.add(match.index).add(end);
  }
  let style = PLAIN;
  const pieces = [...cuts].sort((a, b) => a - b).map((at, i, all) => {
    const piece = text.slice(at, all[i + 1]);
    style = styleFrom.get(at) ?? style;
    if (found[at]) return h('mark', {}, piece);
    if (style === PLAIN) return piece;
    const span = h('span', {}, piece);
    paint(span, style);
    return span;
  });
  return h('div', { class: `row ${stream}`, 'data-line': `${index + 1}` }, ...pieces);
}
