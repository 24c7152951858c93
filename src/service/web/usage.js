// Minutes of Actions, by repository.
import { get } from './api.js';
import { emptyState, facts, h, heading } from './dom.js';
import { number, plural } from './format.js';

const DAY_MS = 86_400_000;
const PERIODS = ['7', '30'];

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @param {RepoUsage} repo */
const today = ({ daily }) => daily[daily.length - 1];

/** @param {number[]} daily @param {string} since @param {number} peak */
function chart(daily, since, peak) {
  const bars = daily.map((minutes, day) => {
    const date = new Date(Date.parse(since) + day * DAY_MS).toISOString().slice(0, 10);
    const bar = h('span', { class: minutes > 0 && 'used', title: `${date}: ${plural(minutes, 'minute')}` });
    bar.style.height = `${100 * minutes / peak}%`;
    return bar;
  });
  return h('div', { class: 'chart', role: 'img', 'aria-label': `Minutes each day: ${daily.join(', ')}` }, ...bars);
}

/** @param {Usage} usage */
function table({ since, daily_limit: limit, repos }) {
  const peak = repos.reduce((most, { daily }) => Math.max(most, ...daily), 1);
  /** @param {RepoUsage} each */
  const row = (each) => h('tr', {},
    h('td', {}, h('a', { class: 'title', href: `#/runs?repo=${encodeURIComponent(each.repo)}`, 'data-item': true }, each.repo)),
    h('td', { class: 'optional' }, chart(each.daily, since, peak)),
    h('td', { class: 'numeric' }, number(each.runs)),
    h('td', { class: 'numeric' }, number(each.minutes)),
    h('td', { class: 'numeric' },
      number(today(each)), h('span', { class: 'muted' }, ` of ${number(limit)}`),
      h('meter', { value: `${today(each)}`, max: `${limit}`, high: `${0.8 * limit}`, optimum: '0', 'aria-label': "Today's budget" })));
  return h('table', {},
    h('thead', {}, h('tr', {},
      h('th', { scope: 'col' }, 'Repository'),
      h('th', { scope: 'col', class: 'optional' }, 'Each day'),
      ...['Runs', 'Minutes', 'Today'].map((label) => h('th', { scope: 'col', class: 'numeric' }, label)))),
    h('tbody', {}, ...[...repos].sort((a, b) => b.minutes - a.minutes).map(row)));
}

/** @param {Visit} visit */
export async function usagePage({ query, signal }) {
  const days = query.get('days') ?? '30';
  /** @type {Usage} */
  const usage = await get(`usage?days=${encodeURIComponent(days)}`, signal);
  const { repos } = usage;
  const periods = PERIODS.map((each) =>
    h('a', { href: `#/usage?days=${each}`, 'data-key': each, 'aria-current': each === days && 'true' }, `${each} days`));
  return [
    heading('Usage', h('nav', { class: 'segments', 'aria-label': 'Period' }, ...periods)),
    h('div', { class: 'totals' }, facts({
      'Minutes of Actions': number(sum(repos.map(({ minutes }) => minutes))),
      'Minutes today': number(sum(repos.map(today))),
      Runs: number(sum(repos.map(({ runs }) => runs))),
      Repositories: number(repos.length),
    })),
    h('div', { class: 'card' }, repos.length ? table(usage) : emptyState('Nothing used', 'No repository has had a run in this period.')),
    h('p', { class: 'muted footnote' }, 'Days end at midnight UTC. Only the runs that your token can see, and that are still kept, are counted.'),
  ];
}
