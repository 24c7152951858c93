// Undoes what a test has set up, last first, even when part of that fails.

const pending = new WeakMap();

/** Calls `undo` when `t` ends, which is a test's context or anything else with `after`. */
export function defer(t, undo) {
  if (!pending.has(t)) {
    pending.set(t, []);
    t.after(async () => {
      const failures = [];
      for (const each of pending.get(t).reverse()) {
        await Promise.resolve().then(each).catch((error) => failures.push(error));
      }
      if (failures.length) throw failures[0];
    });
  }
  pending.get(t).push(undo);
}

/** For code outside a test: gives `body` something to pass in place of a test's context. */
export async function withCleanup(body) {
  let cleanUp;
  try {
    return await body({ after: (undo) => (cleanUp = undo) });
  } finally {
    await cleanUp?.();
  }
}
