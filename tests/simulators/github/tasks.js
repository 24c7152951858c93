// Background work that can all be stopped and waited for.
import { once, setMaxListeners } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';

export class Tasks {
  #running = new Set();
  #stop = new AbortController();
  #stopped = once(this.#stop.signal, 'abort');
  #onError;

  constructor(onError) {
    this.#onError = onError;
    this.signal = this.#stop.signal;
    setMaxListeners(0, this.signal);
  }

  // Runs `work` once the caller has returned. The promise never rejects.
  start(work) {
    const task = Promise.resolve()
      .then(() => this.signal.aborted || work())
      .catch((error) => this.signal.aborted || this.#onError(error))
      .finally(() => this.#running.delete(task));
    this.#running.add(task);
    return task;
  }

  // Rejects on stop(), which unwinds the task that slept.
  async sleep(ms) {
    if (ms > 0) await delay(ms, undefined, { signal: this.signal });
  }

  // Waits for someone else's promise, but not past stop().
  async watch(promise) {
    await Promise.race([promise, this.#stopped]);
    this.signal.throwIfAborted();
  }

  // Resolves to the first truthy value that `probe` returns, asking less often as time passes.
  async waitFor(probe, what = 'a condition', timeoutMs = 60_000) {
    const began = Date.now();
    for (;;) {
      const value = await probe();
      if (value) return value;
      const waited = Date.now() - began;
      if (waited > timeoutMs) throw new Error(`waited ${timeoutMs} ms for ${what}`);
      await this.sleep(Math.min(10 + waited / 10, 100));
    }
  }

  async stop() {
    this.#stop.abort();
    while (this.#running.size > 0) await Promise.all(this.#running);
  }
}
