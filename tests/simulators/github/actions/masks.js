// Replaces secrets, and text that merely looks like one, with ***.

// GitHub does not publish its patterns; these cover the families that it documents. Each has a
// hint that is much cheaper to look for than the pattern is to run.
const PATTERNS = [
  [/gh/, /\bgh[pousr]_[\w.-]{36,}/g],
  [/github_pat_/, /\bgithub_pat_\w{22,}/g],
  [/eyJ/, /\beyJ[\w-]{10,}(\.[\w-]+){0,2}/g],
  [/Bearer /, /\bBearer [\w.~+/-]{8,}=*/g],
  [/npm_/, /\bnpm_[A-Za-z0-9]{36}\b/g],
  [/oy2/, /\boy2[a-z0-9]{43}\b/g],
  [/=(?<=[A-Za-z0-9+/]{43}=)/, /(?<![A-Za-z0-9+/])([A-Za-z0-9+/]{86}==|[A-Za-z0-9+/]{43}=)/g],
  [/=(?<=(word|pwd|key)=)/i, /(?<=\b(?:Password|Pwd|AccountKey)=)[^;\s]+/gi],
  [/:\/\//, /(?<=:\/\/[^\s:/@]+:)[^\s/@]+(?=@)/g],
];

const XML = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&apos;' };

// Base64 depends on where in a longer text the secret starts, hence three alignments.
function encodedForms(secret) {
  const base64 = (skip) => Buffer.from(secret).subarray(skip).toString('base64').replace(/=+$/, '');
  return [
    secret,
    ...[0, 1, 2].map(base64),
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(secret),
    secret.replace(/[&<>"']/g, (character) => XML[character]),
  ];
}

export class Masks {
  #literals = new Set();
  #patterns = [...PATTERNS];

  // Takes a regular expression, or a secret, each line of which is masked by itself.
  add(mask) {
    if (mask instanceof RegExp) {
      this.#patterns.push([/^/, new RegExp(mask, `${mask.flags.replace('g', '')}g`)]);
      return;
    }
    const forms = mask.split(/[\r\n]+/).flatMap((line) => encodedForms(line.trim()));
    for (const form of forms.filter(Boolean)) this.#literals.add(form);
  }

  #find(text) {
    const ranges = [];
    for (const literal of this.#literals) {
      for (let at = text.indexOf(literal); at >= 0; at = text.indexOf(literal, at + 1)) {
        ranges.push([at, at + literal.length]);
      }
    }
    for (const [, pattern] of this.#patterns.filter(([hint]) => hint.test(text))) {
      for (const match of text.matchAll(pattern)) {
        ranges.push([match.index, match.index + match[0].length]);
      }
    }
    return ranges.sort(([a], [b]) => a - b);
  }

  // Matches that touch or overlap become one ***.
  apply(text) {
    let masked = '';
    let done = 0;
    for (const [start, end] of this.#find(text)) {
      if (start > done || masked === '') masked += `${text.slice(done, start)}***`;
      done = Math.max(done, end);
    }
    return masked + text.slice(done);
  }
}
