// One HTTP exchange, whichever service it is with: record it, apply any fault, send the reply.
import { STATUS_CODES } from 'node:http';
import { buffer } from 'node:stream/consumers';

import { Refusal } from './reply.js';

function parseJson(bytes) {
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
  } catch {
    return undefined;
  }
}

function record(gh, req, operationId, bytes) {
  const url = new URL(gh.url + req.url);
  const call = {
    method: req.method,
    path: url.pathname,
    query: Object.fromEntries(url.searchParams),
    headers: req.headers,
    port: req.socket.remotePort,
    body: parseJson(bytes),
    operationId,
    credential: gh.credentials.kindOf(req.headers.authorization),
    time: Date.now(),
    status: null,
  };
  gh.calls.push(call);
  return call;
}

// Turns what `produce` throws into a reply, noting whose mistake it was.
export async function replyOrRefusal(gh, call, produce) {
  try {
    return await produce();
  } catch (error) {
    gh.tasks.signal.throwIfAborted();
    const where = `${call.method} ${call.path}`;
    if (!(error instanceof Refusal)) {
      gh.violate(where, error.stack);
      return new Refusal(500, 'Server Error').toReply();
    }
    if (error.violation) gh.violate(where, error.message);
    return error.toReply();
  }
}

function send(gh, res, reply, fault) {
  const headers = { date: new Date(gh.now()).toUTCString() };
  let body = Buffer.isBuffer(reply.body) ? reply.body : Buffer.from(reply.body ?? '');
  if (reply.json !== undefined) {
    headers['content-type'] = 'application/json; charset=utf-8';
    body = Buffer.from(JSON.stringify(reply.json));
  }
  // A transform gets a copy, which it may change in place.
  if (fault.transform) body = Buffer.from(fault.transform(Buffer.from(body)));
  body = body.subarray(0, fault.cutAt);

  res.statusCode = reply.status;
  for (const [name, value] of Object.entries({ ...headers, ...reply.headers, ...fault.headers })) {
    res.setHeader(name, value);
  }
  // A write without an end is sent in chunks, and the last, empty chunk never follows.
  if (fault.dropTail) res.write(body, () => res.socket?.end());
  else res.end(body);
}

// `answer(call, bytes, fault)` performs the operation and returns its reply.
export async function exchange(gh, req, res, operationId, answer) {
  const began = performance.now();
  const bytes = await buffer(req).catch(() => null);
  if (bytes === null) return; // The client left before it had finished asking.

  const call = record(gh, req, operationId, bytes);
  const fault = gh.faults.take(operationId, call);
  await gh.tasks.sleep(fault.delayMs);

  let reply = await replyOrRefusal(gh, call, async () => {
    const prevented = (fault.status || fault.drop || fault.hang) && !fault.perform;
    if (fault.before) await gh.tasks.watch(fault.before(call));
    const result = prevented ? null : await answer(call, bytes, fault);
    if (fault.after) await gh.tasks.watch(fault.after(call));
    return result;
  });

  if (fault.drop) res.destroy();
  if (fault.drop || fault.hang) return;
  if (fault.status) {
    reply = new Refusal(fault.status, fault.message ?? STATUS_CODES[fault.status]).toReply();
  }
  call.status = reply.status;
  call.ms = performance.now() - began;
  send(gh, res, reply, fault);
}
