// Shows the page that the address's fragment names. Failures that no page handles end up here.
import { currentSession, isProblem, signOut, useLink } from './api.js';
import { approvalsPage } from './approvals.js';
import { emptyState, fill, h, heading } from './dom.js';
import { refreshTimes } from './format.js';
import { onShortcut } from './keys.js';
import { masthead } from './masthead.js';
import { runPage } from './run.js';
import { runsPage } from './runs.js';
import { signInPage } from './sign-in.js';
import { usagePage } from './usage.js';

/** @type {[RegExp, (visit: Visit) => Promise<Child[]>][]} */
const PAGES = [
  [/^(?:\/|\/runs)?$/, runsPage],
  [/^\/runs\/(\w+)$/, runPage],
  [/^\/approvals$/, approvalsPage],
  [/^\/usage$/, usagePage],
];

const header = h('header', { class: 'masthead' });
const main = h('main', { tabindex: '-1' });
const toast = h('div', { class: 'toast', role: 'alert' });
let leaving = new AbortController();
let shownPath = '';

/** @param {unknown} error */
const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {string} path @param {Omit<Visit, 'id'>} visit */
async function open(path, visit) {
  const key = visit.query.get('key');
  const [pattern, page] = PAGES.find(([each]) => each.test(path)) ?? [];
  if (!pattern || !page) return [heading('Not found'), emptyState('There is no such page', h('a', { href: '#/' }, 'See the runs'))];
  const id = pattern.exec(path)?.[1] ?? '';
  const byLink = async () => {
    if (!id || !key || !/^[\w.-]+$/.test(key)) return signInPage(show);
    useLink(key);
    return page({ ...visit, id, session: null });
  };
  if (!visit.session) return byLink();
  // A link may open a run that the session's token cannot see.
  return page({ ...visit, id }).catch((error) => (key && isProblem(error, 404) ? byLink() : Promise.reject(error)));
}

/** @param {unknown} error */
function failure(error) {
  if (isProblem(error, 401)) return signInPage(show, messageOf(error));
  const retry = h('button', { click: show }, 'Try again');
  return [heading(isProblem(error, 404) ? 'Not found' : 'This page cannot be shown'), emptyState(messageOf(error), retry)];
}

async function show() {
  leaving.abort();
  useLink(null);
  const { signal } = leaving = new AbortController();
  const [path, search] = location.hash.slice(1).split('?');
  const contents = await currentSession().then((session) => {
    signal.throwIfAborted();
    fill(header, ...masthead(path, session, () => signOut().finally(show), signal));
    return open(path, { query: new URLSearchParams(search), session, signal });
  }).catch(failure);
  if (signal.aborted) return;
  document.body.classList.remove('offline');
  fill(toast);
  fill(main, ...contents);
  if (path !== shownPath) {
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }
  shownPath = path;
  main.querySelector(/** @type {'input'} */ ('input[autofocus]'))?.focus();
}

/** @param {PromiseRejectionEvent} event */
function onFailure(event) {
  const { reason } = event;
  if (reason?.name === 'AbortError') event.preventDefault();
  else if (isProblem(reason, 401)) show();
  else fill(toast, messageOf(reason), h('button', { click: () => fill(toast) }, 'Dismiss'));
}

fill(document.body,
  h('button', { class: 'skip-link', click: () => main.focus() }, 'Skip to the content'),
  header,
  h('p', { class: 'reconnecting', role: 'status' }, 'The service cannot be reached. Trying again…'),
  main,
  toast);
addEventListener('hashchange', show);
addEventListener('unhandledrejection', onFailure);
addEventListener('keydown', onShortcut);
setInterval(refreshTimes, 20_000);
show();
