// How a run, a step or a verdict stands: always a word and a shape, and never a colour alone.
import { h } from './dom.js';
import { words } from './format.js';
import { icon } from './icons.js';

/** @typedef {{ label: string, tone: string, shape: import('./icons.js').IconName }} Status */

/** @type {Record<string, [string, Status['shape']]>} */
const LOOKS = {
  awaiting_approval: ['warn', 'pause'],
  queued: ['quiet', 'clock'],
  running: ['busy', 'spinner'],
  passed: ['good', 'check'],
  skipped: ['quiet', 'skip'],
  cancelled: ['quiet', 'skip'],
  denied: ['quiet', 'skip'],
  not_started: ['warn', 'alert'],
  lost: ['warn', 'alert'],
  fixes: ['good', 'check'],
  passes: ['good', 'check'],
  flaky: ['warn', 'alert'],
  inconclusive: ['warn', 'alert'],
  does_not_apply: ['quiet', 'skip'],
};

/**
 * A status that this page does not know is shown as a failure.
 * @param {string} code
 * @returns {Status}
 */
export function statusNamed(code, label = words(code)) {
  const [tone, shape] = LOOKS[code] ?? ['bad', 'cross'];
  return { label, tone, shape };
}

/** @param {Outcome} outcome */
export function statusOf({ state, ending, exit_code: code, signal, reason }) {
  if (ending === 'exited') return code === 0 ? statusNamed('passed') : statusNamed('failed', `Exit ${code}`);
  if (ending === 'signaled') return statusNamed(ending, `Signal ${signal}`);
  if (ending === 'not_started' && (reason?.code === 'skipped' || reason?.code === 'denied')) return statusNamed(reason.code);
  return statusNamed(ending ?? state);
}

/** @param {Status} status */
export function badge({ label, tone, shape }) {
  return h('span', { class: `badge ${tone}` }, icon(shape), label);
}

/** The shape alone, with its name for screen readers. @param {Status} status */
export function mark({ label, tone, shape }) {
  return h('span', { class: `mark ${tone}`, role: 'img', 'aria-label': label, title: label }, icon(shape));
}

/** For a verification, how many fixes got each verdict, which says more than its ending. @param {RunSummary | Run} run */
export function runBadges(run) {
  const counts = { ...run.verdict_counts };
  for (const { verdict } of 'verdicts' in run ? run.verdicts : []) counts[verdict] = (counts[verdict] ?? 0) + 1;
  const badges = Object.entries(counts).map(([verdict, count]) => badge(statusNamed(verdict, `${words(verdict)}: ${count}`)));
  return badges.length ? badges : [badge(statusOf(run))];
}
