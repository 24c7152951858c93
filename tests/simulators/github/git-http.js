// Git's smart HTTP protocol, for fetching: checks the credential, then runs git http-backend.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';

import { grants, permissionsOn } from './access.js';
import { exchange } from './exchange.js';
import { GIT_ENV } from './git.js';
import { Refusal } from './reply.js';

const GIT_PATH = /^\/([^/]+\/[^/]+?)(?:\.git)?(\/info\/refs|\/git-(?:upload|receive)-pack)(?:\?|$)/;

export const isGitRequest = (req) => GIT_PATH.test(req.url);

function text(status, body, headers) {
  return { status, body, headers: { 'content-type': 'text/plain', ...headers } };
}

// Returns the reply that turns the client away, or null.
export function denial(gh, call, repo) {
  const challenge = { 'www-authenticate': 'Basic realm="GitHub"' };
  let credential;
  try {
    credential = gh.credentials.authenticateGit(call.headers.authorization);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return text(error.status, 'Invalid username or token.', challenge);
  }
  const permissions = repo && permissionsOn(credential, repo);
  if (!permissions && credential.kind === 'anonymous') return text(401, 'Unauthorized', challenge);
  if (!permissions) return text(404, 'Repository not found.');
  if (repo.private && !grants(permissions, 'contents:read')) {
    return text(403, 'Write access to repository not granted.');
  }
  return null;
}

function parseCgi(output) {
  const end = output.indexOf('\r\n\r\n');
  const lines = output.toString('latin1', 0, end).split('\r\n');
  const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
  return { status: parseInt(Status, 10), headers, body: output.subarray(end + 4) };
}

async function runBackend(repo, pathInfo, call, bytes) {
  const settings = ['uploadpack.allowReachableSHA1InWant=true', 'uploadpack.allowFilter=true'];
  const child = spawn('git', [...settings.flatMap((each) => ['-c', each]), 'http-backend'], {
    stdio: ['pipe', 'pipe', 'ignore'],
    env: {
      ...GIT_ENV,
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROJECT_ROOT: repo.git.dir,
      GIT_PROTOCOL: call.headers['git-protocol'],
      PATH_INFO: pathInfo,
      REQUEST_METHOD: call.method,
      QUERY_STRING: new URLSearchParams(call.query).toString(),
      CONTENT_TYPE: call.headers['content-type'],
      HTTP_CONTENT_ENCODING: call.headers['content-encoding'],
    },
  });
  // The backend may refuse a request without reading it; its output then says why.
  child.stdin.on('error', () => {}).end(bytes);
  const [output] = await Promise.all([buffer(child.stdout), once(child, 'close')]);
  return parseCgi(output);
}

export function serveGit(gh, req, res) {
  const [, name, pathInfo] = GIT_PATH.exec(req.url);
  return exchange(gh, req, res, 'fetch', (call, bytes) => {
    const repo = gh.findRepo(name);
    return denial(gh, call, repo) ?? runBackend(repo, pathInfo, call, bytes);
  });
}
