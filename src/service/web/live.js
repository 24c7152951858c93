// Keeping a page up to date, through restarts of the service.
import { isTransient, request } from './api.js';

const POLL_MS = 4000;
const RETRY_MS = 1000;

/** @param {number} ms @param {AbortSignal} signal */
export async function pause(ms, signal) {
  await new Promise((resolve) => setTimeout(resolve, ms));
  signal.throwIfAborted();
}

/** @param {boolean} offline */
function showOffline(offline) {
  document.body.classList.toggle('offline', offline);
}

/** @param {unknown} error @param {AbortSignal} signal */
function tolerate(error, signal) {
  if (signal.aborted || !isTransient(error)) throw error;
  showOffline(true);
}

/**
 * Calls `refresh` now and then while the page is in view. Ends only by throwing.
 * @param {() => Promise<unknown>} refresh
 * @param {AbortSignal} signal
 */
export async function poll(refresh, signal) {
  for (;;) {
    await pause(POLL_MS, signal);
    if (!document.hidden) await refresh().then(() => showOffline(false), (error) => tolerate(error, signal));
  }
}

/** EventSource cannot send a header, so this reads the stream itself. @param {Response} reply */
async function* eventsIn(reply) {
  const reader = /** @type {ReadableStream} */ (reply.body).pipeThrough(new TextDecoderStream()).getReader();
  let pending = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const blocks = (pending + chunk.value).split('\n\n');
    pending = blocks.pop() ?? '';
    for (const block of blocks) {
      const [, id, name, data] = /^(?:id: (\d+)\n)?event: (\S+)\ndata: (.*)$/s.exec(block) ?? [];
      if (name) yield { id, name, data: JSON.parse(data) };
    }
  }
}

/**
 * Gives `handle` each event of a run, up to "done".
 * @param {string} run
 * @param {(name: string, data: any) => Promise<void>} handle
 * @param {AbortSignal} signal
 */
export async function follow(run, handle, signal) {
  for (let last = ''; ; await pause(RETRY_MS, signal)) {
    try {
      const reply = await request(`runs/${run}/events`, { signal, headers: { 'last-event-id': last } });
      showOffline(false);
      for await (const { id, name, data } of eventsIn(reply)) {
        await handle(name, data);
        if (name === 'done') return;
        last = id ?? last;
      }
    } catch (error) {
      tolerate(error, signal);
    }
  }
}
