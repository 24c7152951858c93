// The bar at the top of every page.
import { get, mayApprove } from './api.js';
import { fill, h } from './dom.js';
import { visible } from './format.js';
import { icon } from './icons.js';
import { poll } from './live.js';

const THEME = 'ranproof.theme';
const prefersDark = matchMedia('(prefers-color-scheme: dark)');

function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME) ?? '';
}

/** Switches to the opposite of the system's theme, or back to following it. */
function switchTheme() {
  const opposite = prefersDark.matches ? 'light' : 'dark';
  if (localStorage.getItem(THEME) === opposite) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, opposite);
  applyTheme();
}

/** How many runs wait for approval. @param {AbortSignal} signal */
function waitingCount(signal) {
  const count = h('span', { class: 'count' });
  const refresh = async () => {
    const { runs, next } = await get('runs?state=awaiting_approval&limit=99', signal);
    fill(count, runs.length > 0 && `${runs.length}${next ? '+' : ''}`);
  };
  refresh().then(() => poll(refresh, signal));
  return count;
}

/**
 * @param {string} path
 * @param {Session | null} session
 * @param {() => void} signOut
 * @param {AbortSignal} signal
 * @returns {Child[]}
 */
export function masthead(path, session, signOut, signal) {
  const section = path.split('/')[1] || 'runs';
  /** @param {string} name @param {Child[]} label */
  const tab = (name, ...label) => h('a', { href: `#/${name}`, 'aria-current': name === section && 'page' }, ...label);
  applyTheme();
  return [
    h('a', { class: 'brand', href: '#/' }, h('img', { src: 'web/icon.svg', alt: '' }), 'ranproof'),
    session && h('nav', { 'aria-label': 'Sections' },
      tab('runs', 'Runs'),
      mayApprove(session) && tab('approvals', 'Approvals', waitingCount(signal)),
      tab('usage', 'Usage')),
    h('div', { class: 'account' },
      session && h('span', { class: 'muted', title: `Scopes: ${session.scopes.join(', ')}` }, visible(session.name)),
      h('button', { class: 'plain', 'aria-label': 'Switch between light and dark', click: switchTheme }, icon('theme')),
      session && h('button', { click: signOut }, 'Sign out'),
      !session && path.startsWith('/runs/') && h('a', { class: 'button', href: '#/' }, 'Sign in')),
  ];
}
