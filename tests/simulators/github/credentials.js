// The App's key, the tokens that have been issued, and who an Authorization header stands for.
import { createPublicKey, randomBytes, verify } from 'node:crypto';

import { newKey, sharedKey } from './keys.js';
import { Refusal } from './reply.js';

const APP_PERMISSIONS = {
  actions: 'write',
  checks: 'write',
  contents: 'write',
  issues: 'read',
  merge_queues: 'read',
  pull_requests: 'write',
  workflows: 'write',
};
const PERSONAL_PERMISSIONS = { ...APP_PERMISSIONS, checks: 'read' };

export function makeApp(gh, permissions = APP_PERMISSIONS) {
  const privateKey = sharedKey('app');
  return {
    id: gh.nextId(),
    slug: 'ranproof',
    clientId: `Iv23li${randomBytes(7).toString('hex')}`,
    privateKey: privateKey.export({ type: 'pkcs1', format: 'pem' }),
    keys: [privateKey],
    permissions: { metadata: 'read', ...permissions },
    owner: gh.user('operator'),
    bot: gh.user('ranproof[bot]'),
  };
}

const encodePart = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
const isJwt = (text) => /^eyJ[\w-]*\.[\w-]+\.[\w-]*$/.test(text);
const schemeAndSecret = (header) => /^(\w+) (\S+)$/.exec(header)?.slice(1) ?? ['', ''];

function decodeJwt(jwt) {
  try {
    const [header, claims, signature] = jwt.split('.').map((p) => Buffer.from(p, 'base64url'));
    return { header: { ...JSON.parse(header) }, claims: { ...JSON.parse(claims) }, signature };
  } catch {
    return null;
  }
}

// Returns GitHub's complaint about a JWT's claims, or null.
function claimsProblem(app, { iss, iat, exp }, now) {
  if (typeof iss !== 'string' || (iss !== app.clientId && iss !== String(app.id))) {
    return "'Issuer' claim ('iss') must be an Integer";
  }
  if (!Number.isInteger(iat) || iat > now) {
    return (
      "'Issued at' claim ('iat') must be an Integer representing the time that the " +
      'assertion was issued'
    );
  }
  if (!Number.isInteger(exp) || exp <= now) {
    return (
      "'Expiration time' claim ('exp') must be a numeric value representing the future " +
      'time at which the assertion expires'
    );
  }
  return exp > now + 600 ? "'Expiration time' claim ('exp') is too far in the future" : null;
}

// A credential is { kind, user, permissions, covers(repo) }, or just { kind } for the kinds that
// hold no permissions: 'jwt' and 'anonymous'.
export class Credentials {
  #gh;
  #tokens = new Map();

  constructor(gh) {
    this.#gh = gh;
  }

  #issue(token, fields) {
    const permissions = { metadata: 'read', ...fields.permissions };
    const credential = { token, validFrom: 0, expiresAt: Infinity, ...fields, permissions };
    this.#tokens.set(token, credential);
    return credential;
  }

  // About 520 characters, varying, with dots and dashes.
  #longToken() {
    const filler = randomBytes(150 + (this.#tokens.size % 16)).toString('base64');
    const parts = [
      { alg: 'ES256', typ: 'JWT' },
      { aud: 'authnd', ctx: filler },
    ].map(encodePart);
    return `ghs_${this.#gh.app.id}_${parts.join('.')}.-${randomBytes(120).toString('base64url')}`;
  }

  // Without `repos`, the token covers whatever the installation does.
  issueInstallation(installation, permissions, repos) {
    const { tokenLagMs, tokenLifetimeMs } = this.#gh.settings;
    return this.#issue(this.#longToken(), {
      kind: 'installation',
      user: this.#gh.app.bot,
      installation,
      permissions,
      covers: (repo) => repo.installation === installation && (!repos || repos.includes(repo)),
      validFrom: Date.now() + tokenLagMs,
      expiresAt: Date.now() + tokenLifetimeMs,
    });
  }

  issuePersonal(user, permissions = PERSONAL_PERMISSIONS) {
    return this.#issue(`ghp_${randomBytes(18).toString('hex')}`, {
      kind: 'personal',
      user,
      permissions,
      covers: (repo) => repo.roleOf(user) !== 'none',
    });
  }

  issueJob(repo, permissions) {
    return this.#issue(this.#longToken(), {
      kind: 'job',
      user: this.#gh.user('github-actions[bot]'),
      permissions,
      covers: (other) => other === repo,
    });
  }

  // As "Generate a private key" in the App's settings. Returns the PEM.
  addKey() {
    this.#gh.app.keys.push(newKey());
    return this.#gh.app.keys.at(-1).export({ type: 'pkcs1', format: 'pem' });
  }

  deleteOldestKey() {
    this.#gh.app.keys.shift();
  }

  revoke(credential) {
    credential.expiresAt = 0;
  }

  // What a header claims to be, valid or not. For the log of calls.
  kindOf(header) {
    if (header === undefined) return 'anonymous';
    const [scheme, secret] = schemeAndSecret(header);
    if (isJwt(secret)) return 'jwt';
    const token = /^basic$/i.test(scheme) ? basicPair(secret).token : secret;
    return this.#tokens.get(token)?.kind ?? 'unknown';
  }

  authenticate(header) {
    if (header === undefined) return { kind: 'anonymous' };
    const [scheme, secret] = schemeAndSecret(header);
    if (/^bearer$/i.test(scheme) && isJwt(secret)) return this.#checkJwt(secret);
    return this.#checkToken(/^(bearer|token)$/i.test(scheme) ? secret : null);
  }

  // Git takes Basic authentication only, and an App's token only under one user name.
  authenticateGit(header) {
    if (header === undefined) return { kind: 'anonymous' };
    const [scheme, secret] = schemeAndSecret(header);
    const { name, token } = /^basic$/i.test(scheme) ? basicPair(secret) : {};
    return this.#checkToken(name === 'x-access-token' || token?.startsWith('ghp_') ? token : null);
  }

  #checkToken(token) {
    const credential = this.#tokens.get(token);
    if (!credential || Date.now() < credential.validFrom || Date.now() >= credential.expiresAt) {
      throw new Refusal(401, 'Bad credentials');
    }
    if (credential.installation?.deleted) throw new Refusal(401, 'Bad credentials');
    if (credential.installation?.suspended) {
      throw new Refusal(403, 'This installation has been suspended');
    }
    return credential;
  }

  #checkJwt(jwt) {
    const { header, claims, signature } = decodeJwt(jwt) ?? {};
    const signed = Buffer.from(jwt.slice(0, jwt.lastIndexOf('.')));
    const isSigner = (key) => verify('sha256', signed, createPublicKey(key), signature);
    if (header?.alg !== 'RS256' || !this.#gh.app.keys.some(isSigner)) {
      throw new Refusal(401, 'A JSON web token could not be decoded');
    }
    const problem = claimsProblem(this.#gh.app, claims, this.#gh.now() / 1000);
    if (problem) throw new Refusal(401, problem);
    return { kind: 'jwt' };
  }
}

function basicPair(encoded) {
  const [name, token] = Buffer.from(encoded, 'base64').toString().split(':');
  return { name, token };
}
