// The issuer of jobs' identity tokens, on an origin of its own.
import { createPublicKey, randomUUID, sign } from 'node:crypto';

import { newKey, sharedKey } from './keys.js';

const LIFETIME_S = 300;
const CONTEXT_CLAIMS = [
  'actor', 'event_name', 'ref', 'ref_type', 'repository', 'repository_id', 'repository_owner',
  'run_attempt', 'run_id', 'run_number', 'sha', 'workflow', 'workflow_ref', 'workflow_sha',
];

const encode = (json) => Buffer.from(JSON.stringify(json)).toString('base64url');

export const makeKey = (privateKey = newKey()) => ({ kid: randomUUID(), privateKey, publicKey: createPublicKey(privateKey) });

// Every issuer in the process starts with the same key.
let firstKey;

export class Issuer {
  // The paths that have been asked for.
  requests = [];
  #key = null;
  #runners = new Map();

  constructor(gh) {
    this.gh = gh;
  }

  get key() {
    return (this.#key ??= firstKey ??= makeKey(sharedKey('oidc')));
  }

  rotate() {
    this.#key = makeKey();
  }

  // The variables of a job that has `id-token: write`.
  admit(runner) {
    const bearer = randomUUID();
    this.#runners.set(`Bearer ${bearer}`, runner);
    return {
      ACTIONS_ID_TOKEN_REQUEST_URL: `${this.url}/token?api-version=2.0`,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: bearer,
    };
  }

  claims(runner, aud) {
    const { github } = runner.contexts();
    const now = Math.floor(this.gh.now() / 1000);
    return {
      ...Object.fromEntries(CONTEXT_CLAIMS.map((name) => [name, github[name]])),
      runner_environment: runner.environment,
      sub: `repo:${github.repository}:ref:${github.ref}`,
      iss: this.url,
      aud,
      jti: randomUUID(),
      iat: now,
      nbf: now - LIFETIME_S,
      exp: now + LIFETIME_S,
    };
  }

  sign(claims, { kid = this.key.kid, privateKey = this.key.privateKey, alg = 'RS256' } = {}) {
    const text = `${encode({ typ: 'JWT', alg, kid })}.${encode(claims)}`;
    return `${text}.${alg === 'none' ? '' : sign('sha256', Buffer.from(text), privateKey).toString('base64url')}`;
  }

  #answer({ pathname, searchParams }, runner) {
    if (pathname === '/.well-known/openid-configuration') {
      return { issuer: this.url, jwks_uri: `${this.url}/.well-known/jwks` };
    }
    if (pathname === '/.well-known/jwks') {
      const { kid, publicKey } = this.key;
      return { keys: [{ ...publicKey.export({ format: 'jwk' }), kid, alg: 'RS256', use: 'sig' }] };
    }
    if (pathname !== '/token' || runner?.job.status !== 'in_progress') return null;
    return { value: this.sign(this.claims(runner, searchParams.get('audience'))) };
  }

  serve(req, res) {
    const url = new URL(req.url, this.url);
    const json = this.#answer(url, this.#runners.get(req.headers.authorization));
    this.requests.push(url.pathname);
    res.writeHead(json ? 200 : 401, { 'content-type': 'application/json' }).end(JSON.stringify(json));
  }
}
