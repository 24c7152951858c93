// The lines of a log that are shown, and those among them that a search finds.

/** @typedef {import('./log.js').Line} Line */

export class LogFilter {
  /** @type {Line[]} */
  rows = [];
  /** Positions in `rows`. @type {number[]} */
  matches = [];
  #settled = 0;

  /**
   * @param {import('./log.js').Log} log
   * @param {string} stream empty for both
   * @param {string} query plain text, in either case
   */
  constructor(log, stream, query) {
    this.log = log;
    this.stream = stream;
    this.pattern = query ? new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'gi') : null;
    this.update();
  }

  /** Looks only at the lines that are new, or may have changed. */
  update() {
    const { rows, matches, log } = this;
    while (rows.length && rows[rows.length - 1].index >= this.#settled) rows.pop();
    while (matches.length && matches[matches.length - 1] >= rows.length) matches.pop();
    for (const line of log.lines.slice(this.#settled)) {
      if (this.stream && line.stream !== this.stream && line.stream !== 'gap') continue;
      if (this.pattern && line.text.search(this.pattern) >= 0) matches.push(rows.length);
      rows.push(line);
    }
    this.#settled = log.settled;
  }
}
