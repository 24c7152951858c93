// Gives a snippet its globals, and runs it. The value of this script is a function, which takes
// the way to host.c's functions and the values of text.js and state.js, and returns the hooks that
// guest.c calls. It is called once, by the build.
'use strict';

(lookup, makeText, makeState) => {
  const CHUNK = 65536;
  const NOTHING = new Uint8Array(0);
  const host = {};
  for (const name of ['send', 'receive', 'encode', 'decode', 'evaluate', 'sleep', 'seed']) {
    host[name] = lookup(name);
  }

  const encode = (text) => new Uint8Array(host.encode(text.toWellFormed()));

  /** Makes a call, as call.h describes it. */
  function send(name, number, path = '', data = NOTHING) {
    host.send(encode(`${name}\0${number}\0${path}\0`).buffer, new Uint8Array(data).buffer);
  }

  function print(stream, line) {
    const bytes = encode(`${line}\n`);
    for (let at = 0; at < bytes.length; at += CHUNK) send(stream, 0, '', bytes.subarray(at, at + CHUNK));
  }

  /** Waits for an answer that never comes. */
  function exit(status) {
    send('exit', status);
    host.receive();
  }

  function toPlain(key, value) {
    if (typeof value === 'bigint' || value instanceof Error || value instanceof RegExp) return String(value);
    if (value instanceof Map || value instanceof Set || ArrayBuffer.isView(value)) return Array.from(value);
    return value;
  }

  function show(value) {
    if (typeof value !== 'object' || value instanceof Error || value instanceof RegExp) return String(value);
    try {
      return String(JSON.stringify(value, toPlain));
    } catch {
      return Object.prototype.toString.call(value);
    }
  }

  let lastLine;

  /** The frames that are the snippet's own. Its wrapper shifts columns, and adds a line and a frame. */
  function framesOf(error) {
    const frames = [...String(error.stack).matchAll(/at (?:(.*) \()?snippet\.js:(\d+)/g)];
    return frames.filter(([, name, line]) => !name || line <= lastLine).map(([, name, line]) => {
      const place = `snippet.js:${Math.min(line, lastLine)}`;
      return name && name[0] !== '<' ? `    at ${name} (${place})` : `    at ${place}`;
    }).filter((frame, i, all) => frame !== all[i - 1]);
  }

  function fail(error) {
    try {
      print('stderr', error instanceof Error ? [String(error), ...framesOf(error)].join('\n') : show(error));
    } finally {
      exit(1);
    }
  }

  function attempt(callback, values = []) {
    try {
      callback(...values);
    } catch (error) {
      fail(error);
    }
  }

  const now = performance.now.bind(performance);
  const timers = new Map();
  let lastId = 0;

  /** Not a bare number, which would be printed as the result of a snippet that ends by setting one. */
  class Timer {
    id = ++lastId;

    valueOf() {
      return this.id;
    }
  }

  const setTimer = (repeats) => (callback, delay, ...values) => {
    if (typeof callback !== 'function') throw new TypeError('a timer needs a function');
    const timer = new Timer();
    const ms = Math.max(Number(delay) || 0, 0);
    timers.set(timer.id, { id: timer.id, due: now() + ms, ms, repeats, callback, values });
    return timer;
  };

  const clearTimer = (timer) => void timers.delete(Number(timer));

  function fireTimer() {
    let next;
    for (const timer of timers.values()) if (!next || timer.due < next.due) next = timer;
    while (now() < next.due) host.sleep(next.due - now());
    if (next.repeats) next.due = now() + next.ms;
    else timers.delete(next.id);
    attempt(next.callback, next.values);
  }

  /** xorshift128. QuickJS's own generator was seeded by the build, alike for every run. */
  let seed;
  Math.random = function random() {
    seed ??= new Uint32Array(host.seed());
    let fraction = 0;
    for (let half = 0; half < 2; half++) {
      const mixed = seed[0] ^ (seed[0] << 11);
      seed.copyWithin(0, 1);
      seed[3] ^= (seed[3] >>> 19) ^ mixed ^ (mixed >>> 8);
      fraction = (fraction + (seed[3] >>> 6)) / 2 ** 26;
    }
    return fraction;
  };

  const logger = (prefix) => (...values) => print('stdout', prefix + values.map(show).join(' '));
  const log = logger('');
  const { TextEncoder, TextDecoder, bytesOf } = makeText({ host, encode, CHUNK });
  Object.assign(globalThis, {
    TextEncoder,
    TextDecoder,
    state: makeState({ host, send, encode, bytesOf, TextDecoder, CHUNK }),
    console: { log, info: log, debug: log, dir: log, table: log, warn: logger('[warn] '), error: logger('[error] ') },
    setTimeout: setTimer(false),
    setInterval: setTimer(true),
    clearTimeout: clearTimer,
    clearInterval: clearTimer,
    queueMicrotask: (callback) => void Promise.resolve().then(() => attempt(callback)),
  });

  /** Keeps the lines where they were. */
  function withoutFence(source) {
    const text = source.trim();
    if (!text.startsWith('```') || !text.endsWith('\n```')) return source;
    return source.slice(0, source.lastIndexOf('\n```')).replace(/```.*/, '');
  }

  /** A script has the value of its last expression, but only a function may return. */
  async function evaluate(source) {
    let script;
    try {
      script = host.evaluate(source);
    } catch (error) {
      if (error.message !== 'return not in a function') throw error;
      return (await host.evaluate(`(async () => {${source}\n})()`)).value;
    }
    const { value } = await script;
    const isLoneFunction = typeof value === 'function' && source.trim().replace(/;$/, '').endsWith(String(value));
    return isLoneFunction ? value() : value;
  }

  const unhandled = new Map();
  let result;

  function finish() {
    if (!result) fail('Error: the snippet awaits a promise that nothing is left to settle');
    const value = result.value instanceof Timer ? null : result.value;
    if (value !== undefined && value !== null) print('stdout', show(value));
    exit(0);
  }

  return {
    start(buffer) {
      const source = withoutFence(host.decode(buffer));
      lastLine = source.split('\n').length;
      evaluate(source).then((value) => { result = { value }; }, fail);
    },

    /** Called whenever no promise has a callback to run. */
    turn() {
      for (const reason of unhandled.values()) fail(reason);
      attempt(timers.size ? fireTimer : finish);
    },

    rejected(promise, reason, handled) {
      if (handled) unhandled.delete(promise);
      else unhandled.set(promise, reason);
    },
  };
};
