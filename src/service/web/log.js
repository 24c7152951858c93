// A step's output, made into lines as it arrives.
import { PLAIN, restyle } from './ansi.js';
import { bytesOf, number, visible } from './format.js';

/** @typedef {import('./ansi.js').Style} Style */
/**
 * @typedef {object} Line
 * @property {number} index
 * @property {string} stream "stdout", "stderr", or "gap" for a note of ours, which output cannot imitate
 * @property {string} text
 * @property {{ at: number, style: Style }[] | null} styles where each begins
 */

/** A longer line goes on in the next row, which bounds what one row costs to draw. */
const MAX_COLUMNS = 2000;
const MAX_SEQUENCE = 2048;

/* eslint-disable no-control-regex */
const CONTROL = /\n|\r|\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-Z\\^-~]/g;
const UNFINISHED = /\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x1b\n]*\x1b?|[ -/]*)$/;
const SGR = /^\x1b\[([\d;:]*)m$/;
/* eslint-enable no-control-regex */

/** One stream's place in the log. A character or a sequence may be split between two chunks. */
class Pen {
  #decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  #held = '';
  #style = PLAIN;
  #returned = false;
  /** The line that is not yet ended. @type {Line | null} */
  line = null;

  /** @param {Log} log @param {string} stream */
  constructor(log, stream) {
    this.log = log;
    this.stream = stream;
  }

  /** @param {{ text: string, base64?: string }} chunk */
  write({ text, base64 }) {
    const decoded = base64 ? this.#decoder.decode(bytesOf(base64), { stream: true }) : this.#decoder.decode() + text;
    const all = this.#held + decoded;
    this.#held = UNFINISHED.exec(all.slice(-MAX_SEQUENCE))?.[0] ?? '';
    const whole = all.slice(0, all.length - this.#held.length);
    let at = 0;
    for (const { 0: control, index } of whole.matchAll(CONTROL)) {
      this.#print(whole.slice(at, index));
      this.#obey(control);
      at = index + control.length;
    }
    this.#print(whole.slice(at));
  }

  /** Nothing will follow on from what has been written. */
  lift() {
    this.#print(this.#held + this.#decoder.decode());
    this.#held = '';
    this.#style = PLAIN;
    this.line = null;
  }

  /** Any other control, such as a link, a title or a movement, is dropped. @param {string} control */
  #obey(control) {
    if (control === '\n') {
      if (!this.line) this.log.addLine(this.stream);
      this.line = null;
    } else if (control === '\r') {
      this.#returned = true;
    } else {
      const parameters = SGR.exec(control)?.[1];
      if (parameters !== undefined) this.#style = restyle(this.#style, parameters);
    }
  }

  /** @param {string} raw */
  #print(raw) {
    for (let text = visible(raw); text;) {
      // A progress bar redraws its line after a carriage return.
      if (this.#returned && this.line) Object.assign(this.line, { text: '', styles: null });
      this.#returned = false;
      if (!this.line || this.line.text.length >= MAX_COLUMNS) this.line = this.log.addLine(this.stream);
      const { line } = this;
      let room = MAX_COLUMNS - line.text.length;
      if ((text.codePointAt(room - 1) ?? 0) > 0xffff) room++;
      if (this.#style !== (line.styles?.at(-1)?.style ?? PLAIN)) (line.styles ??= []).push({ at: line.text.length, style: this.#style });
      line.text += text.slice(0, room);
      text = text.slice(room);
      this.log.columns = Math.max(this.log.columns, line.text.length);
    }
  }
}

export class Log {
  /** @type {Line[]} */
  lines = [];
  /** Of the longest line. */
  columns = 0;
  /** @type {Record<string, Pen>} */
  #pens = { stdout: new Pen(this, 'stdout'), stderr: new Pen(this, 'stderr') };

  /** How many of the first lines can no longer change. */
  get settled() {
    return Math.min(...Object.values(this.#pens).map(({ line }) => line?.index ?? this.lines.length));
  }

  /** @param {string} stream @returns {Line} */
  addLine(stream, text = '') {
    const line = { index: this.lines.length, stream, text, styles: null };
    this.lines.push(line);
    return line;
  }

  /** Takes an event of the step. @param {string} name @param {any} data */
  take(name, data) {
    if (name === 'output') this.#pens[data.stream].write(data);
    if (name === 'step-ended') for (const pen of Object.values(this.#pens)) pen.lift();
    if (name === 'gap') {
      this.#pens[data.stream].lift();
      this.addLine('gap', `${number(data.bytes)} bytes of ${data.stream} were not kept here`);
    }
  }
}
