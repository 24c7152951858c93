// Reads as much Markdown as the manual uses.
import fs from 'node:fs';
import path from 'node:path';

import { root } from './harness.js';

const FENCED = /^( *)```(\w*)\n([^]*?)^\1```$/gm;

/** GitHub's anchors: a heading that repeats gets a number. */
function anchorsOf(prose) {
  const names = [...prose.matchAll(/^#+ (.*)/gm)]
    .map(([, title]) => title.toLowerCase().replace(/[^\p{L}\p{N} _-]/gu, '').replaceAll(' ', '-'));
  return names.map((name, index) => {
    const earlier = names.slice(0, index).filter((each) => each === name).length;
    return earlier ? `${name}-${earlier}` : name;
  });
}

/** `name` is a path from the top of the checkout. */
export function readPage(name) {
  const source = fs.readFileSync(path.join(root, name), 'utf8');
  const prose = source.replace(FENCED, '');
  const blocks = [...source.matchAll(FENCED)].map(({ 1: indent, 2: language, 3: text, index }) => ({
    page: name,
    where: `${name}:${source.slice(0, index).split('\n').length}`,
    language,
    text: text.replace(new RegExp(`^${indent}`, 'gm'), ''),
  }));
  return {
    name,
    prose,
    blocks,
    anchors: anchorsOf(prose),
    spans: [...prose.matchAll(/`([^`]+)`/g)].map((match) => match[1].replace(/\s+/g, ' ')),
    links: [...prose.replace(/`[^`]+`/g, '').matchAll(/\]\(([^)\s]+)\)/g)].map((match) => match[1]),
  };
}

/** A `console` block's command, with any here-document, and the output that it shows. */
export function splitSession(text) {
  const [, command, output] = /^\$ (.*<<'EOF'\n[^]*?\nEOF\n|.*\n)([^]*)/.exec(text);
  return { command, output };
}
