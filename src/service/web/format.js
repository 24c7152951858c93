// Values, as people read them.
import { h } from './dom.js';

const UNSEEN = /[^\P{Cc}\t\n]|[^\P{Cf}\u200d]|[\u2028\u2029]/gu;
const relative = new Intl.RelativeTimeFormat('en', { style: 'short' });
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [['day', 86_400_000], ['hour', 3_600_000], ['minute', 60_000]];

/**
 * Spells out the characters that would hide, or would reorder the text around them.
 * @param {string} text
 */
export function visible(text) {
  if (/^[ -~]*$/.test(text)) return text;
  return text.replace(UNSEEN, (character) => {
    const code = character.codePointAt(0) ?? 0;
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : `‹U+${code.toString(16).toUpperCase().padStart(4, '0')}›`;
  });
}

/** @param {number} value */
export const number = (value) => value.toLocaleString('en');

/** @param {number} count @param {string} noun */
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;

/** "timed_out" gives "Timed out". @param {string} code */
export const words = (code) => code[0].toUpperCase() + code.slice(1).replaceAll('_', ' ');

/** @param {number} ms */
export function duration(ms) {
  const seconds = Math.round(ms / 1000);
  if (ms < 1000) return `${Math.max(ms, 0)} ms`;
  if (seconds < 60) return `${(ms / 1000).toFixed(1)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

/** From its request to its end. @param {RunSummary} run */
export function elapsed(run) {
  return run.finished_at && duration(Date.parse(run.finished_at) - Date.parse(run.created_at));
}

/** @param {string} timestamp */
function fromNow(timestamp) {
  const ms = Date.parse(timestamp) - Date.now();
  const unit = UNITS.find(([, size]) => Math.abs(ms) >= size);
  if (unit) return relative.format(Math.trunc(ms / unit[1]), unit[0]);
  return ms > 5000 ? 'within a minute' : 'just now';
}

/** @param {string} timestamp */
export function time(timestamp) {
  return h('time', { datetime: timestamp, title: new Date(timestamp).toLocaleString() }, fromNow(timestamp));
}

export function refreshTimes() {
  for (const element of document.querySelectorAll('time')) element.textContent = fromNow(element.dateTime);
}

/** An argument list, as a shell would be given it. @param {string[]} argv */
export function shellWords(argv) {
  return argv.map((word) => (/^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');
}

/** @param {string} base64 */
export const bytesOf = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
