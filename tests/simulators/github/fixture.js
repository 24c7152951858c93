// What the simulator's own tests share: a started simulator, a client, and small workflows.
import assert from 'node:assert/strict';
import { sign } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { buffer, text as readText } from 'node:stream/consumers';

import { startGitHub } from './index.js';

export const WORKFLOW = '.github/workflows/job.yml';

// Follows no redirect, and sends no header that it is not given.
export async function send(method, url, { headers, body } = {}) {
  const [res] = await once(request(url, { method, headers, agent: false }).end(body), 'response');
  const bytes = await buffer(res);
  const isJson = res.headers['content-type']?.includes('json');
  const json = isJson ? JSON.parse(bytes) : undefined;
  return { status: res.statusCode, headers: res.headers, text: `${bytes}`, json };
}

// Returns api('GET /path', body, headers). A path without a leading slash is within `repo`.
export function client(repo, token) {
  return (line, body, headers) => {
    const [method, path = ''] = line.split(' ');
    const base = path.startsWith('/') ? repo.gh.apiUrl : `${repo.apiUrl}${path && '/'}`;
    const authorization = token ? { authorization: `Bearer ${token}` } : {};
    return send(method, path.startsWith('http:') ? path : base + path, {
      headers: { 'user-agent': 'test', ...authorization, ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
  };
}

export function makeJwt(gh, claims, key = gh.app.privateKey) {
  const now = Math.floor(Date.now() / 1000);
  const signed = [
    { alg: 'RS256' },
    { iss: gh.app.clientId, iat: now - 60, exp: now + 540, ...claims },
  ]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  return `${signed}.${sign('sha256', Buffer.from(signed), key).toString('base64url')}`;
}

export function requestToken(repo, body = {}) {
  const app = client(repo, makeJwt(repo.gh));
  return app(`POST /app/installations/${repo.installation.id}/access_tokens`, body);
}

export async function appClient(repo, narrowing) {
  return client(repo, (await requestToken(repo, narrowing)).json.token);
}

// Starts a simulator with one private repository, and closes it when the test `t` ends. The test
// fails if it leaves a violation unclaimed.
export async function simulate(t, options) {
  const gh = await startGitHub(options);
  t.after(async () => {
    await gh.close();
    assert.deepEqual(gh.violations, []);
  });
  const repo = gh.createRepo('owner/project', { files: { 'a.txt': 'one\n' }, private: true });
  const { token } = (await requestToken(repo)).json;
  return { gh, repo, token, api: client(repo, token) };
}

export function assertRefused(reply, status, message) {
  assert.equal(reply.status, status, reply.text);
  assert.match(reply.text, message);
}

export function claimViolation(gh, message) {
  assert.match(gh.violations.shift() ?? 'no violation', message);
}

// Points the webhook at a server that accepts everything. Returns the list of what it gets.
export async function receive(gh) {
  const received = [];
  gh.webhooks.url = await gh.listen(async (req, res) => {
    received.push({ headers: req.headers, body: await readText(req) });
    res.writeHead(202).end();
  });
  return received;
}

export const raised = (gh) =>
  gh.webhooks.deliveries.map(({ event, action }) => `${event} ${action ?? ''}`.trim());

export const lastPayload = (gh) => gh.webhooks.deliveries.at(-1).payload;

export const nextPage = ({ headers }) => /<([^>]+)>; rel="next"/.exec(headers.link)?.[1];

// A step is its script, or its keys. JSON is YAML, so only the top level needs writing out.
export function workflow(steps, { job, ...top } = {}) {
  const full = steps.map((step) => (typeof step === 'string' ? { run: step } : step));
  const spec = {
    on: 'push',
    ...top,
    jobs: { work: { 'runs-on': 'ubuntu-24.04', steps: full, ...job } },
  };
  return Object.entries(spec)
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`)
    .join('');
}

// Pushes a workflow to a new branch, and waits for its run to reach `status`.
export function pushWorkflow(repo, text, status = 'completed') {
  const branch = `run/${repo.gh.nextId()}`;
  repo.commit({ [WORKFLOW]: text }, { branch });
  return repo.waitForRun({ branch, status });
}

// The lines of a log without their timestamps, or the echo of each script.
export function printed(job) {
  const text = job.logText().replace(/^\ufeff?\d{4}-\S+Z /gm, '');
  return text.replace(/^##\[group\](Run|GITHUB_TOKEN) [^]*?^##\[endgroup\]\n/gm, '').split('\n');
}

export async function startJob(repo, text, line = 'ready') {
  const [job] = (await pushWorkflow(repo, text, 'in_progress')).jobs;
  await repo.gh.waitFor(() => printed(job).includes(line), `the line '${line}'`);
  return job;
}
