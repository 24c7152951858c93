// The colours and weights that a terminal's SGR sequences select. Concealing and blinking are ignored.

/** @typedef {{ color?: string, background?: string, bold?: boolean, dim?: boolean, italic?: boolean, underline?: boolean, inverse?: boolean }} Style */

/** @type {Style} */
export const PLAIN = {};

/** @type {Record<number, Style>} */
const CHANGES = {
  1: { bold: true },
  2: { dim: true },
  3: { italic: true },
  4: { underline: true },
  7: { inverse: true },
  22: { bold: false, dim: false },
  23: { italic: false },
  24: { underline: false },
  27: { inverse: false },
  39: { color: undefined },
  49: { background: undefined },
};

/** @param {number[]} levels */
const rgb = (levels) => `rgb(${levels.join(' ')})`;

/** One of xterm's 256. The first 16 are the theme's. @param {number} index */
function indexed(index) {
  if (index < 16) return `var(--ansi-${index})`;
  if (index >= 232) return rgb(Array(3).fill(8 + 10 * (index - 232)));
  return rgb([36, 6, 1].map((place) => Math.floor((index - 16) / place) % 6).map((level) => level && 55 + 40 * level));
}

/** Takes "5;N" or "2;R;G;B" from the front of `codes`. @param {number[]} codes */
function takeColor(codes) {
  return codes.shift() === 5 ? indexed(codes.shift() ?? 0) : rgb(codes.splice(0, 3));
}

/** @param {number} code @param {number[]} rest @returns {Style | undefined} */
function changeFor(code, rest) {
  const part = { 3: 'color', 9: 'color', 4: 'background', 10: 'background' }[Math.floor(code / 10)];
  if (part && code % 10 < 8) return { [part]: indexed(code % 10 + (code >= 90 ? 8 : 0)) };
  if (part && (code === 38 || code === 48)) return { [part]: takeColor(rest) };
  return CHANGES[code];
}

/** @param {Style} style @param {string} parameters */
function apply(style, parameters) {
  const codes = parameters.replaceAll(':2::', ':2:').split(/[;:]/).map(Number);
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    style = code === 0 ? PLAIN : { ...style, ...changeFor(code, codes) };
  }
  return style;
}

/** Nearly every sequence in a log is a reset, or one of a few that follow one. @type {Map<string, Style>} */
const fromPlain = new Map();
const MAX_REMEMBERED = 1000;

/**
 * The style after the sequence "ESC [ parameters m".
 * @param {Style} style
 * @param {string} parameters
 */
export function restyle(style, parameters) {
  if (parameters === '' || parameters === '0') return PLAIN;
  if (style !== PLAIN) return apply(style, parameters);
  const next = fromPlain.get(parameters) ?? apply(style, parameters);
  if (fromPlain.size < MAX_REMEMBERED) fromPlain.set(parameters, next);
  return next;
}

/** log.css turns the two colours into ones that can be read. @param {HTMLElement} element @param {Style} style */
export function paint(element, { color, background, ...flags }) {
  for (const [name, on] of Object.entries({ ...flags, colored: color, filled: background })) element.classList.toggle(name, !!on);
  if (color) element.style.setProperty('--color', color);
  if (background) element.style.setProperty('--fill', background);
}
