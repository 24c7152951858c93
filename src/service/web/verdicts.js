// A verification: each fix's changes, beside its verdict and the tests that led to it.
import { diffView } from './diff-view.js';
import { fill, h } from './dom.js';
import { number, visible, words } from './format.js';
import { badge, mark, statusNamed, statusOf } from './status.js';
import { stepName, wasNeeded } from './steps.js';

/** @type {Record<string, string>} */
const MEANINGS = {
  fixes: 'What failed before passes with this change.',
  passes: 'Everything passes, before and after.',
  breaks: 'Something that did not fail before now does.',
  still_fails: 'What failed before still fails.',
  flaky: 'A result changed between two identical attempts.',
};
const GROUPS = { broken: 'bad', fixed: 'good', still_failing: 'bad', flaky: 'warn', missing: 'warn' };
const FEW_TESTS = 8;
const FEW_FAILURES = 3;

/** @param {Verdict} verdict */
function testGroups({ tests, counts }) {
  return Object.entries(GROUPS).filter(([group]) => counts[group] > 0).map(([group, tone]) => {
    const unlisted = counts[group] - tests[group].length;
    return h('details', { open: counts[group] <= FEW_TESTS },
      h('summary', { class: tone }, `${words(group)}: ${number(counts[group])}`),
      h('ul', {},
        ...tests[group].map((name) => h('li', {}, visible(name))),
        unlisted > 0 && h('li', { class: 'muted' }, `and ${number(unlisted)} more`)));
  });
}

/** @param {Failure} failure */
function cause({ task, test, message, path, line }) {
  const place = path && `, at ${path}${line ? `:${line}` : ''}`;
  return h('div', { class: 'cause' },
    h('strong', {}, visible(`${test ?? task}${place ?? ''}`)),
    ...message.split('\n').map((text) => h('div', {}, visible(text))));
}

/** @param {Run} run @param {string} fix @param {(step: number) => void} open */
function stepButtons(run, fix, open) {
  const own = [...run.steps.entries()].filter(([, step]) => step.fix === fix && wasNeeded(step));
  return h('div', { class: 'chips' }, ...own.map(([index, step]) =>
    h('button', { 'data-key': `fix step ${index}`, click: () => open(index) }, mark(statusOf(step)), stepName(step))));
}

/** @param {Fix} fix @param {(step: number) => void} open */
function fixCard(fix, open) {
  const header = h('header', {});
  const evidence = h('div', { class: 'evidence' });
  /** @param {Run} run */
  const update = (run) => {
    const verdict = run.verdicts.find(({ id }) => id === fix.id);
    const meaning = verdict ? verdict.reason?.message ?? MEANINGS[verdict.verdict] : 'The verdict comes when the run is done.';
    fill(header,
      badge(statusNamed(verdict?.verdict ?? run.state)),
      h('h3', {}, visible(fix.id)),
      ...(verdict?.warnings ?? []).map((warning) => h('span', { class: 'badge warn' }, words(warning))));
    fill(evidence,
      meaning && h('p', { class: 'muted meaning' }, visible(meaning)),
      ...verdict ? testGroups(verdict) : [],
      ...(verdict?.failures ?? []).slice(0, FEW_FAILURES).map(cause),
      stepButtons(run, fix.id, open));
  };
  return { update, element: h('article', { class: 'card fix' }, header, diffView(fix), evidence) };
}

/** @param {Fix[]} fixes @param {(step: number) => void} open shows a step's output */
export function verdictList(fixes, open) {
  const cards = fixes.map((fix) => fixCard(fix, open));
  return {
    element: h('section', { class: 'stack', hidden: fixes.length === 0 }, h('h2', { class: 'unseen' }, 'Verdicts'), ...cards.map(({ element }) => element)),
    update: (/** @type {Run} */ run) => cards.forEach(({ update }) => update(run)),
  };
}
