// What this machine has, and the options that skip a test which needs more.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const build = path.resolve(root, process.env.RANPROOF_BUILD ?? 'build');
export const isRoot = process.getuid() === 0;
export const SYSTEM_PATH = '/usr/local/bin:/usr/bin:/bin';

/** A test's `skip` option: the reason if `met` is false, but never in CI. */
export function unless(met, reason) {
  return met || process.env.CI === 'true' ? false : reason;
}

/** A test's options. Each key of `wanted` names a need, and its value says whether that is met. */
export function needs(wanted) {
  const missing = Object.keys(wanted).filter((name) => !wanted[name]);
  return { skip: unless(missing.length === 0, `needs ${missing.join(', ')}`) };
}

/** Where `program` is on the path `searched`, or ''. */
export function which(program, searched = `${SYSTEM_PATH}:/usr/sbin:/sbin`) {
  const places = searched.split(':').filter(Boolean).map((dir) => path.resolve(dir, program));
  return places.find((place) => fs.existsSync(place)) ?? '';
}

/** For programs that run in a sandbox, which sees only the system's. */
export function needsInSandbox(...names) {
  return needs(Object.fromEntries(names.map((name) => [name, which(name, SYSTEM_PATH)])));
}

export function needsProgram(name) {
  return needs({ [name]: which(name, process.env.PATH) });
}
