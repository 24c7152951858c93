// The peer of webhooks.js: a Probot app that hears of pull requests, and stores nothing.
import { run } from 'probot';

await run((app) => app.on('pull_request', () => {}));
