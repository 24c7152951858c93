// A job's log, with everything that GitHub's runner does to output on the way in.
import { StringDecoder } from 'node:string_decoder';

import { Masks } from './masks.js';

const BLOCK_BYTES = 2 * 1024 * 1024;
const BOM = Buffer.from('\ufeff');
const BATCH_MS = 20;

const SHOWN = ['error', 'warning', 'notice', 'group', 'endgroup'];
const SILENT = ['debug', 'echo', 'set-output', 'save-state', 'add-matcher', 'remove-matcher'];
const DISABLED = ['set-env', 'add-path'];
const COMMANDS = [...SHOWN, ...SILENT, ...DISABLED, 'add-mask', 'stop-commands'];

// The modern form starts a line; the legacy form counts anywhere in one.
const SYNTAXES = [/^\s*::([^\s:]+)(?: .*?)?::(.*)$/s, /##\[([^\s\]]+)[^\]]*\](.*)$/s];

const timestamp = () => `${new Date().toISOString().slice(0, -1)}0000Z `;

const unescape = (text) => text.replace(/%(0D|0A|25)/g, decodeURIComponent);

// Collects one stream as whole lines. CR, LF and CRLF all end a line, and all become LF.
class LineBuffer {
  #decoder = new StringDecoder();
  #lines = '';
  #partial = '';
  #afterCr = false;

  write(chunk) {
    const decoded = this.#decoder.write(chunk);
    const skip = this.#afterCr && decoded.startsWith('\n') ? 1 : 0;
    const text = decoded.slice(skip).replace(/\r\n?/g, '\n');
    this.#afterCr = decoded.endsWith('\r');

    const end = text.lastIndexOf('\n') + 1;
    if (end > 0) {
      this.#lines += this.#partial + text.slice(0, end);
      this.#partial = '';
    }
    this.#partial += text.slice(end);
  }

  // An unfinished last line becomes a line like any other.
  end() {
    const rest = this.#partial + this.#decoder.end();
    if (rest !== '') this.#lines += `${rest}\n`;
    this.#partial = '';
    this.#afterCr = false;
  }

  take() {
    const lines = this.#lines;
    this.#lines = '';
    return lines;
  }
}

export class JobLog {
  #masks = new Masks();
  #streams = { stderr: new LineBuffer(), stdout: new LineBuffer() };
  #chunks = [];
  #timer = null;
  #resumeToken = null;
  #valid = true;

  constructor(masks = []) {
    for (const mask of masks) this.#masks.add(mask);
  }

  mask(text) {
    return this.#masks.apply(text);
  }

  // A message of the runner's own. It gets one timestamp, however many lines it has.
  add(message) {
    this.#chunks.push(Buffer.from(`${timestamp()}${this.mask(message)}\n`));
  }

  // Output of a step, from 'stdout' or 'stderr'.
  write(stream, chunk) {
    this.#streams[stream].write(chunk);
    this.#timer ??= setTimeout(() => this.#flush(), BATCH_MS);
  }

  // Returns false if the step printed a command that fails it.
  endStep() {
    for (const stream of Object.values(this.#streams)) stream.end();
    this.#flush();
    const valid = this.#valid;
    this.#valid = true;
    this.#resumeToken = null;
    return valid;
  }

  // The log is stored in blocks of whole lines, and each block begins with a byte order mark.
  bytes() {
    const text = Buffer.concat(this.#chunks);
    const parts = [];
    for (let start = 0, end; start < text.length; start = end) {
      end = text.indexOf('\n', start + BLOCK_BYTES - 1) + 1 || text.length;
      parts.push(BOM, text.subarray(start, end));
    }
    return Buffer.concat(parts);
  }

  // Within a batch stderr goes first, whichever was written first.
  #flush() {
    clearTimeout(this.#timer);
    this.#timer = null;
    for (const stream of Object.values(this.#streams)) this.#addOutput(stream.take());
  }

  // Output is handled in bulk, but for the rare lines that could be commands.
  #addOutput(lines) {
    let done = 0;
    for (const { index } of lines.matchAll(/::|##\[/g)) {
      if (index < done) continue;
      const start = lines.lastIndexOf('\n', index) + 1;
      this.#addLines(lines.slice(done, start));
      done = lines.indexOf('\n', index) + 1;
      this.#interpret(lines.slice(start, done - 1));
    }
    this.#addLines(lines.slice(done));
  }

  #addLines(lines) {
    if (lines === '') return;
    const stamp = timestamp();
    const text = this.mask(lines.slice(0, -1)).replaceAll('\n', `\n${stamp}`);
    this.#chunks.push(Buffer.from(`${stamp}${text}\n`));
  }

  #interpret(line) {
    const known = this.#resumeToken === null ? COMMANDS : [this.#resumeToken];
    const match = SYNTAXES.map((syntax) => syntax.exec(line)).find((m) => known.includes(m?.[1]));
    if (!match) {
      this.add(line);
    } else if (this.#resumeToken !== null) {
      this.#resumeToken = null;
      this.add(line);
    } else {
      this.#obey(match[1], unescape(match[2]), line);
    }
  }

  #obey(command, value, line) {
    if (SHOWN.includes(command)) {
      this.add(`##[${command}]${value}`);
    } else if (command === 'add-mask') {
      this.#masks.add(value);
    } else if (command === 'stop-commands' && value !== '' && !COMMANDS.includes(value)) {
      if (value.length > 6) this.#masks.add(value);
      this.#resumeToken = value;
      this.add(line);
    } else if (!SILENT.includes(command)) {
      this.#valid = false;
      this.add(`##[error]Unable to process command '${line}' successfully.`);
    }
  }
}
