// Registering the App from a manifest. Posting the form stands for pressing "Create GitHub App" too.
import { randomBytes } from 'node:crypto';

import { grants } from './access.js';
import { exchange } from './exchange.js';
import { created, found, invalid } from './reply.js';
import { appJson } from './shapes.js';
import { NEEDS } from './webhooks.js';

const FORM = /^(?:\/organizations\/([\w-]+))?\/settings\/apps\/new(?:\?|$)/;
const CODE_LIFE_MS = 3_600_000;
const KEYS = [
  'name', 'url', 'hook_attributes', 'redirect_url', 'callback_urls', 'setup_url', 'description',
  'public', 'default_events', 'default_permissions', 'request_oauth_on_install', 'setup_on_update',
];

export const isManifestRequest = (req) => req.method === 'POST' && FORM.test(req.url);

const isUrl = (text) => /^https?:\/\//.test(text) && URL.canParse(text);

function hookProblem(hook, events) {
  if (!hook) return events.length > 0 && 'Hook url cannot be blank';
  if (!isUrl(hook.url)) return '"url" wasn\'t supplied';
  const isLocal = /^(localhost|127\..*|\[::1\])$/.test(new URL(hook.url).hostname);
  return isLocal && "Hook url is not supported because it isn't reachable over the public Internet";
}

function problemWith(gh, manifest) {
  const { default_events: events = [], default_permissions: permissions = {} } = manifest;
  const unknown = Object.keys(manifest).find((key) => !KEYS.includes(key));
  const unheard = events.find((event) => !NEEDS[event] || !grants(permissions, NEEDS[event]));
  // The description lacks this permission, in some editions.
  const { merge_queues, ...described } = permissions;
  if (unknown) return `"${unknown}" is not a permitted key`;
  if (!isUrl(manifest.url) || !isUrl(manifest.redirect_url)) return 'a URL is missing';
  if (manifest.name?.length > 34) return 'Name cannot be longer than 34 characters';
  if (unheard) return `Default events are not supported by permissions: ${unheard}`;
  return (
    hookProblem(manifest.hook_attributes, events) ||
    gh.description.problemWith('app-permissions', described)
  );
}

export function serveManifest(gh, req, res) {
  return exchange(gh, req, res, 'manifest', (call, bytes) => {
    const text = new URLSearchParams(bytes.toString()).get('manifest');
    if (!text) throw invalid('the form has no manifest');
    const manifest = JSON.parse(text);
    const problem = problemWith(gh, manifest);
    if (problem) throw invalid(problem);

    const code = randomBytes(20).toString('hex');
    const owner = gh.user(FORM.exec(req.url)[1] ?? 'operator');
    gh.registrations.set(code, { manifest, owner, expiresAt: Date.now() + CODE_LIFE_MS });
    const back = new URL(manifest.redirect_url);
    back.searchParams.set('code', code);
    if (call.query.state) back.searchParams.set('state', call.query.state);
    return { status: 302, headers: { location: back.href } };
  });
}

// There is one App, which becomes what the manifest describes. Its webhook's URL is not followed.
export function convert({ gh, params }) {
  const { manifest, owner, expiresAt } = found(gh.registrations.get(params.code));
  gh.registrations.delete(params.code);
  found(Date.now() < expiresAt);
  const permissions = { metadata: 'read', ...manifest.default_permissions };
  const { hook_attributes: hook, default_events: events = [] } = manifest;
  Object.assign(gh.app, { manifest, owner, permissions });
  Object.assign(gh.webhooks, { events, enabled: Boolean(hook) && hook.active !== false });
  return created({
    ...appJson(gh, gh.app),
    client_secret: randomBytes(20).toString('hex'),
    webhook_secret: hook ? gh.webhooks.secret : null,
    pem: gh.app.privateKey,
  });
}
