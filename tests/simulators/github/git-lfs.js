// Git LFS, for downloads: the batch API, and links that carry their own permission as GitHub's do.
import { createHash, createHmac } from 'node:crypto';

import { exchange } from './exchange.js';
import { denial } from './git-http.js';

const LFS_PATH = /^\/([^/]+\/[^/]+?)(?:\.git)?\/info\/lfs\/objects\/(batch|[0-9a-f]{64})(?:\?|$)/;

const stores = new WeakMap();

export const isLfsRequest = (req) => LFS_PATH.test(req.url);

// Returns the pointer to commit in the file's place. Without `repo`, the file is stored nowhere.
export function lfsPointer(content, repo) {
  const bytes = Buffer.from(content);
  const oid = createHash('sha256').update(bytes).digest('hex');
  if (repo) stores.set(repo, (stores.get(repo) ?? new Map()).set(oid, bytes));
  return `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${bytes.length}\n`;
}

const signature = (gh, oid) => createHmac('sha256', gh.app.privateKey).update(oid).digest('hex');

function batch(gh, repo, { objects }) {
  const answer = ({ oid, size }) => {
    if (!stores.get(repo)?.has(oid)) {
      return { oid, size, error: { code: 404, message: 'Object does not exist on the server' } };
    }
    const href = `${repo.cloneUrl}/info/lfs/objects/${oid}?signature=${signature(gh, oid)}`;
    return { oid, size, authenticated: true, actions: { download: { href } } };
  };
  const headers = { 'content-type': 'application/vnd.git-lfs+json' };
  return { status: 200, headers, json: { transfer: 'basic', objects: objects.map(answer) } };
}

export function serveLfs(gh, req, res) {
  const [, name, oid] = LFS_PATH.exec(req.url);
  return exchange(gh, req, res, 'lfs', (call) => {
    const repo = gh.findRepo(name);
    if (oid === 'batch') return denial(gh, call, repo) ?? batch(gh, repo, call.body);
    if (call.query.signature !== signature(gh, oid)) return { status: 403 };
    return { status: 200, body: stores.get(repo).get(oid) };
  });
}
