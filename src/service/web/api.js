// Requests to the service. api/session.h says why a session has a proof besides its cookie.
const PROOF = 'ranproof.proof';

/** @type {string | null} */
let linkKey = null;

export class Problem extends Error {
  /** @param {number} status 0 if there was no reply @param {string} message */
  constructor(status, message) {
    super(message[0].toUpperCase() + message.slice(1));
    this.status = status;
  }
}

/** @param {unknown} error @param {number[]} statuses */
export const isProblem = (error, ...statuses) => error instanceof Problem && statuses.includes(error.status);

/** Whether trying again may help. @param {unknown} error */
export const isTransient = (error) => !(error instanceof Problem) || error.status === 0 || error.status >= 500;

/** Makes later requests about a run send this key from a signed link, or with null, the session. @param {string | null} key */
export function useLink(key) {
  linkKey = key;
}

/** @param {string} path @param {RequestInit} options */
export async function request(path, { headers, ...options } = {}) {
  const authorization = linkKey && path.startsWith('runs/') ? `Link ${linkKey}` : `Session ${localStorage.getItem(PROOF)}`;
  const reply = await fetch(`v1/${path}`, { headers: { authorization, ...headers }, ...options }).catch(() => {
    options.signal?.throwIfAborted();
    throw new Problem(0, 'the service cannot be reached');
  });
  if (reply.ok) return reply;
  const problem = await reply.json().catch(() => null);
  throw new Problem(reply.status, problem?.detail || `the service answered ${reply.status}`);
}

/** @param {string} path @param {AbortSignal} [signal] */
export async function get(path, signal) {
  return (await request(path, { signal })).json();
}

/** @param {string} path @param {object} [body] */
export async function post(path, body) {
  return (await request(path, { method: 'POST', body: JSON.stringify(body) })).json();
}

/** @returns {Promise<Session | null>} */
export async function currentSession() {
  try {
    return localStorage.getItem(PROOF) ? await get('session') : null;
  } catch (error) {
    if (!isProblem(error, 401)) throw error;
    localStorage.removeItem(PROOF);
    return null;
  }
}

/** The token is sent once, and not kept. @param {string} token */
export async function signIn(token) {
  if (!/^[!-~]+$/.test(token)) throw new Problem(401, 'that is not a token; one starts with rp_');
  const reply = await request('session', { method: 'POST', headers: { authorization: `Bearer ${token}` } });
  localStorage.setItem(PROOF, (await reply.json()).proof);
  if (!await currentSession()) throw new Problem(401, 'the browser did not keep the cookie; allow cookies for this site');
}

export async function signOut() {
  await request('session', { method: 'DELETE' }).finally(() => localStorage.removeItem(PROOF));
}

/** @param {Session | null} session */
export const mayApprove = (session) => !!session?.scopes.some((scope) => scope === 'approve' || scope === 'admin');
