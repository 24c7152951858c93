// The patterns of workflow filters: `*` stops at a slash, `**` does not, `?`, `+` and `[...]` mean
// what they do in a regular expression, and a leading `!` takes matches away again.

function toRegExp(pattern) {
  const source = pattern.replace(/\\.|\*\*\/|\*\*|\*|[.^$(){}|]/g, (token) => {
    if (token === '**/') return '(?:.*/)?';
    if (token === '**') return '.*';
    if (token === '*') return '[^/]*';
    return token.length === 2 ? token : `\\${token}`;
  });
  return new RegExp(`^${source}$`);
}

// The last pattern that matches decides.
export function matchesGlobs(patterns, name) {
  const last = [patterns].flat().findLast((each) => toRegExp(each.replace(/^!/, '')).test(name));
  return last !== undefined && !last.startsWith('!');
}
