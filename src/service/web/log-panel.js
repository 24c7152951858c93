// A log with its controls: the choice of stream, search, and downloads.
import { request } from './api.js';
import { fill, h } from './dom.js';
import { number, plural } from './format.js';
import { icon } from './icons.js';
import { Log } from './log.js';
import { LogFilter } from './log-filter.js';
import { LogView } from './log-view.js';

const STREAMS = ['stdout', 'stderr'];
const REFRESH_MS = 100;

/** Saves the exact bytes, which the page has only as text. @param {string} run @param {number} step @param {string} stream */
async function download(run, step, stream) {
  const reply = await request(`runs/${run}/${stream}?step=${step}`);
  const href = URL.createObjectURL(await reply.blob());
  h('a', { href, download: `${run}-${step}-${stream}.log` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export class LogPanel {
  #view = new LogView();
  #filter = new LogFilter(new Log(), '', '');
  #step = 0;
  #match = -1;
  #timer = 0;
  #tally = h('output', { class: 'muted tally', 'aria-live': 'off' });
  #choices = h('div', { class: 'segments', role: 'group', 'aria-label': 'Stream' });
  #placeholder = h('p', { class: 'placeholder muted' });
  #search = h('input', {
    type: 'search', placeholder: 'Search the output', 'aria-label': 'Search the output', maxlength: '500',
    input: () => this.#refilter(),
    keydown: (/** @type {KeyboardEvent} */ event) => event.key === 'Enter' && this.#move(event.shiftKey ? -1 : 1),
  });

  /** @param {string} run */
  constructor(run) {
    const downloads = STREAMS.map((stream) =>
      h('button', { 'aria-label': `Download ${stream}`, click: () => download(run, this.#step, stream) }, icon('download'), stream));
    this.element = h('div', { class: 'log-panel' },
      h('div', { class: 'toolbar' },
        this.#choices,
        h('div', { class: 'find' },
          this.#search,
          h('button', { class: 'plain', 'aria-label': 'Previous match', click: () => this.#move(-1) }, icon('up')),
          h('button', { class: 'plain', 'aria-label': 'Next match', click: () => this.#move(1) }, icon('down')),
          this.#tally),
        ...downloads),
      this.#placeholder,
      this.#view.element);
  }

  /** @param {number} step @param {Log} log */
  show(step, log) {
    this.#step = step;
    this.#refilter(log);
  }

  /** @param {string} text what to say while there are no lines */
  explainSilence(text) {
    fill(this.#placeholder, text);
  }

  /** Catches up with the log, once for a burst of events: redrawing for each would slow their reading. */
  refresh() {
    if (this.#timer) return;
    this.#timer = setTimeout(() => {
      this.#timer = 0;
      this.#filter.update();
      this.#view.draw();
      this.#count();
    }, REFRESH_MS);
  }

  #refilter(log = this.#filter.log, stream = this.#filter.stream) {
    fill(this.#choices, ...['', ...STREAMS].map((each) => h('button', {
      'data-key': `stream ${each}`, 'aria-pressed': `${each === stream}`, click: () => this.#refilter(log, each),
    }, each || 'Both')));
    this.#filter = new LogFilter(log, stream, this.#search.value);
    this.#view.show(this.#filter);
    this.#match = -1;
    this.#move(1);
  }

  /** @param {number} by */
  #move(by) {
    const { matches } = this.#filter;
    if (matches.length) {
      this.#match = (this.#match + by + matches.length) % matches.length;
      this.#view.reveal(matches[this.#match]);
    }
    this.#count();
  }

  #count() {
    const { rows, matches, pattern, log } = this.#filter;
    const found = matches.length ? `${number(this.#match + 1)} of ${number(matches.length)}` : 'No match';
    this.#tally.ariaLive = pattern ? 'polite' : 'off';
    this.#tally.value = pattern ? found : plural(rows.length, 'line');
    this.#placeholder.hidden = log.lines.length > 0;
  }
}
