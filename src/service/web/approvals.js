// The requests that wait. Cards stay in place while the page is open, so a click cannot land on the wrong one.
import { get } from './api.js';
import { approvalCard } from './approval.js';
import { emptyState, fill, h, heading } from './dom.js';
import { poll } from './live.js';

/** Oldest first. @param {AbortSignal} signal */
async function loadWaiting(signal) {
  /** @type {Approval[]} */
  const all = [];
  for (let query = ''; ;) {
    const { approvals, next } = await get(`approvals${query}`, signal);
    all.push(...approvals);
    if (!next) return all.reverse();
    query = `?before=${next}`;
  }
}

/** @param {Visit} visit */
export async function approvalsPage({ signal }) {
  const none = h('div', { class: 'card' },
    emptyState('Nothing is waiting', 'Commands from a token with the scope ', h('code', {}, 'exec:ask'), ' appear here.'));
  const list = h('div', { class: 'stack' }, none);
  /** @type {Map<string, HTMLElement>} */
  const cards = new Map();
  const refresh = async () => {
    const waiting = (await loadWaiting(signal)).filter(({ digest }) => digest);
    for (const approval of waiting.filter(({ run }) => !cards.has(run))) {
      none.remove();
      cards.set(approval.run, list.appendChild(approvalCard(approval, true)));
    }
    for (const [id, card] of cards) {
      const bar = card.querySelector('.actions:has(button)');
      if (bar && !waiting.some(({ run }) => run === id)) fill(bar, h('strong', {}, 'No longer waiting.'));
    }
  };
  await refresh();
  poll(refresh, signal);
  return [heading('Approvals'), list];
}
