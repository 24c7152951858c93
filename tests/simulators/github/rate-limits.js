// Hourly quotas, and the secondary limit. Tokens of one installation or user share a quota.
import { Refusal } from './reply.js';

const ANONYMOUS_LIMIT = 60;
const SECONDARY =
  'You have exceeded a secondary rate limit. Please wait a few minutes before you try again.';

class Quota {
  used = 0;
  pausedUntil = 0;

  // `reset` is in seconds, by GitHub's clock.
  constructor(limit, reset) {
    this.limit = limit;
    this.reset = reset;
  }

  summary() {
    const { limit, used, reset } = this;
    return { limit, used, reset, remaining: Math.max(limit - used, 0) };
  }

  headers() {
    const entries = Object.entries({ ...this.summary(), resource: 'core' });
    return Object.fromEntries(entries.map(([name, value]) => [`x-ratelimit-${name}`, value]));
  }
}

export class RateLimits {
  #gh;
  #quotas = new Map();

  constructor(gh) {
    this.#gh = gh;
  }

  quotaOf(credential) {
    const holder = credential.installation ?? credential.user ?? credential.kind;
    const now = this.#gh.now() / 1000;
    if (!(this.#quotas.get(holder)?.reset > now)) {
      const limit = credential.kind === 'anonymous' ? ANONYMOUS_LIMIT : this.#gh.settings.rateLimit;
      this.#quotas.set(holder, new Quota(limit, Math.ceil(now) + 3600));
    }
    return this.#quotas.get(holder);
  }

  // Returns the quota to charge, or refuses. A limit that names its end holds until then, so a
  // client that comes back early is refused again.
  admit(credential, { rateLimit, seconds }) {
    const quota = this.quotaOf(credential);
    const now = this.#gh.now() / 1000;
    if (rateLimit === 'primary') {
      quota.used = quota.limit;
      quota.reset = Math.ceil(now) + (seconds ?? 1);
    }
    if (rateLimit === 'secondary' && seconds) quota.pausedUntil = now + seconds;

    const headers = quota.headers();
    if (quota.used >= quota.limit) throw new Refusal(403, 'API rate limit exceeded', { headers });
    if (quota.pausedUntil > now) {
      headers['retry-after'] = seconds ?? Math.ceil(quota.pausedUntil - now);
      throw new Refusal(429, SECONDARY, { headers });
    }
    if (rateLimit === 'secondary') throw new Refusal(403, SECONDARY, { headers });
    return quota;
  }
}
