// The list of runs. Its filters live in the address, so a view can be bookmarked.
import { get } from './api.js';
import { emptyState, fill, h, heading, outsideLink } from './dom.js';
import { elapsed, time, visible, words } from './format.js';
import { icon } from './icons.js';
import { poll } from './live.js';
import { runBadges } from './status.js';

const FILTERS = ['repo', 'state', 'outcome', 'ending', 'provider'];
const STATES = ['awaiting_approval', 'queued', 'running', 'done'];
const ENDINGS = ['exited', 'signaled', 'timed_out', 'out_of_memory', 'too_many_processes', 'cancelled', 'not_started', 'lost'];

/** The address of the list with one argument changed. @param {URLSearchParams} query @param {string} name @param {string} value */
function addressWith(query, name, value) {
  const changed = new URLSearchParams(query);
  changed.delete('before');
  if (value) changed.set(name, value);
  else changed.delete(name);
  return `#/runs?${changed}`;
}

/** @param {URLSearchParams} query @param {string[]} providers @param {RunSummary[]} runs */
function filterBar(query, providers, runs) {
  /** @param {{ target: HTMLInputElement }} event */
  const change = ({ target }) => {
    if (target.reportValidity()) location.hash = addressWith(query, target.name, target.value.trim());
  };
  /** @param {string} name @param {string[]} values @param {(value: string) => string} label */
  const select = (name, values, label = words) => h('select', { name, 'data-key': name, 'aria-label': words(name), change },
    h('option', { value: '' }, `Any ${name}`),
    ...values.map((value) => h('option', { value, selected: query.get(name) === value }, label(value))));
  const repos = new Set(runs.flatMap(({ repo }) => repo ?? []));
  return h('div', { class: 'filters', role: 'search' },
    h('input', {
      type: 'search', name: 'repo', 'data-key': 'repo', 'aria-label': 'Repository', placeholder: 'Repository, as owner/name',
      pattern: '\\s*[\\w.\\-]+/[\\w.\\-]+\\s*', title: 'owner/name', list: 'repos', value: query.get('repo'), change,
    }),
    h('datalist', { id: 'repos' }, ...[...repos].map((value) => h('option', { value }))),
    select('state', STATES),
    select('outcome', ['passed', 'failed']),
    select('ending', ENDINGS),
    select('provider', providers, String),
    FILTERS.some((name) => query.has(name)) && h('a', { href: '#/runs' }, 'Clear'));
}

/** @param {RunSummary} run */
function row(run) {
  return h('tr', {},
    h('td', { class: 'status' }, h('div', { class: 'chips' }, ...runBadges(run))),
    h('td', { class: 'what' },
      h('div', {},
        h('a', { class: 'title', href: `#/runs/${run.id}`, 'data-item': true, 'data-key': run.id }, visible(run.title || run.id)),
        outsideLink(run.preview_url, 'Preview', icon('outside')))),
    h('td', { class: 'source' },
      run.repo ?? h('span', { class: 'muted' }, run.workspace ? 'A workspace' : 'No source'),
      run.commit && h('code', { class: 'muted' }, ` ${run.commit.slice(0, 7)}`)),
    h('td', { class: 'muted optional' }, run.provider),
    h('td', { class: 'muted numeric optional' }, elapsed(run)),
    h('td', { class: 'muted numeric' }, time(run.created_at)));
}

/** @param {RunSummary[]} runs */
function table(runs) {
  /** @param {string} label */
  const column = (label, kind = '') => h('th', { scope: 'col', class: kind }, label);
  return h('table', { class: 'runs' },
    h('thead', {}, h('tr', {},
      column('Status'), column('Run'), column('Source'), column('Provider', 'optional'),
      column('Took', 'numeric optional'), column('Created', 'numeric'))),
    h('tbody', {}, ...runs.map(row)));
}

/** @param {URLSearchParams} query */
function nothing(query) {
  if (query.toString()) return emptyState('No runs match', h('a', { href: '#/runs' }, 'Clear the filters'));
  return emptyState('No runs yet', 'Open a pull request, or set RANPROOF_URL and RANPROOF_TOKEN and try ', h('code', {}, 'ranproof run -- echo hello'));
}

/**
 * A token that reaches only some repositories can be sent a page with nothing on it.
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 * @returns {Promise<{ runs: RunSummary[], next: string | null }>}
 */
async function load(query, signal) {
  for (const asked = new URLSearchParams(query); ;) {
    const page = await get(`runs?${asked}`, signal);
    if (page.runs.length || !page.next) return page;
    asked.set('before', page.next);
  }
}

/** @param {Visit} visit */
export async function runsPage({ query, session, signal }) {
  const list = h('div', { class: 'card' });
  const pager = h('nav', { class: 'pager', 'aria-label': 'Pages' });
  let shown = '';
  const refresh = async () => {
    const { runs, next } = await load(query, signal);
    const latest = JSON.stringify([runs, next]);
    if (latest === shown) return runs;
    shown = latest;
    fill(list, runs.length ? table(runs) : nothing(query));
    fill(pager,
      query.has('before') && h('a', { class: 'button', href: addressWith(query, 'before', '') }, 'Newest'),
      next && h('a', { class: 'button', 'data-key': 'older', href: addressWith(query, 'before', next) }, 'Older'));
    return runs;
  };
  const runs = await refresh();
  poll(refresh, signal);
  return [heading('Runs'), filterBar(query, session?.providers ?? [], runs), list, pager];
}
