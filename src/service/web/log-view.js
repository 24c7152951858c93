// Scrolls through any number of lines, by drawing only those in view.
import { h } from './dom.js';
import { logRow } from './log-row.js';

/** @typedef {import('./log-filter.js').LogFilter} LogFilter */

const ROW_PX = 20; // as in log.css
const SPARE_ROWS = 15;
/** Browsers cap an element's height. Past this, a pixel of scrolling stands for more than one. */
const MAX_PX = 8_000_000;

export class LogView {
  #rows = h('div', { class: 'rows' });
  #sheet = h('div', { class: 'sheet' }, this.#rows);
  element = h('div', { class: 'log', tabindex: '0', role: 'region', 'aria-label': 'Output', scroll: () => this.#onScroll() }, this.#sheet);

  /** Rows are kept while they are in view, so that a selection lasts. @type {Map<number, { text: string, row: HTMLElement }>} */
  #drawn = new Map();
  /** @type {LogFilter | null} */
  #filter = null;
  #current = -1;
  #following = true;
  #lastTop = 0;

  constructor() {
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /** Starts at the end, and stays there until the reader scrolls up. @param {LogFilter} filter */
  show(filter) {
    this.#filter = filter;
    this.#drawn.clear();
    this.#current = -1;
    this.#following = true;
    this.draw();
  }

  /** Brings a row to the middle, and its first match into view. @param {number} position */
  reveal(position) {
    this.#current = position;
    this.#following = false;
    this.#lastTop = this.element.scrollTop = (position * ROW_PX - this.element.clientHeight / 2) / this.#scale();
    this.draw();
    const match = this.#drawn.get(position)?.row.querySelector('mark');
    const { clientWidth } = this.element;
    if (match) this.element.scrollLeft = match.offsetLeft + match.offsetWidth < clientWidth ? 0 : match.offsetLeft - clientWidth / 2;
  }

  draw() {
    const { element } = this;
    if (!this.#filter) return;
    const { rows, log } = this.#filter;
    this.#sheet.style.height = `${Math.min(rows.length * ROW_PX, MAX_PX)}px`;
    this.#sheet.style.setProperty('--columns', `${log.columns}`);
    this.#sheet.style.setProperty('--digits', `${String(log.lines.length).length}`);
    if (this.#following) element.scrollTop = element.scrollHeight;
    const top = (this.#lastTop = element.scrollTop) * this.#scale();
    const first = Math.max(0, Math.floor(top / ROW_PX) - SPARE_ROWS);
    const end = Math.min(rows.length, Math.ceil((top + element.clientHeight) / ROW_PX) + SPARE_ROWS);
    this.#rows.style.top = `${element.scrollTop + first * ROW_PX - top}px`;
    this.#place(this.#filter, first, end);
  }

  #scale() {
    const full = (this.#filter?.rows.length ?? 0) * ROW_PX;
    const { clientHeight, scrollHeight } = this.element;
    return full > MAX_PX ? 1 + (full - MAX_PX) / (scrollHeight - clientHeight) : 1;
  }

  #onScroll() {
    const { scrollTop, scrollHeight, clientHeight } = this.element;
    if (Math.abs(scrollTop - this.#lastTop) >= 1) this.#following = scrollTop > this.#lastTop && scrollHeight - scrollTop - clientHeight < ROW_PX;
    this.draw();
  }

  /** @param {LogFilter} filter @param {number} first @param {number} end */
  #place({ rows, pattern }, first, end) {
    const before = this.#drawn;
    this.#drawn = new Map();
    for (let at = first; at < end; at++) {
      const { text } = rows[at];
      const old = before.get(at);
      this.#drawn.set(at, old?.text === text ? old : { text, row: logRow(rows[at], pattern) });
    }
    const wanted = new Set([...this.#drawn.values()].map(({ row }) => /** @type {Element} */ (row)));
    for (const row of [...this.#rows.children]) if (!wanted.has(row)) row.remove();
    let next = this.#rows.firstElementChild;
    for (const [at, { row }] of this.#drawn) {
      row.classList.toggle('current', at === this.#current);
      if (row === next) next = row.nextElementSibling;
      else this.#rows.insertBefore(row, next);
    }
  }
}
