// state.*, made of the small calls in files.c. Following links and walking trees are done here,
// where the snippet's limits hold. Nothing here keeps a path inside the workspace: files.c does.
//
// A `path` is the snippet's. An `at` is from the workspace's root, and has no link, "." or "..".
'use strict';

({ host, send, encode, bytesOf, TextDecoder, CHUNK }) => {
  const MOUNT = 'workspace';
  const MAX_LINKS = 40;
  const MAX_PATH = 4095;

  const newDecoder = () => new TextDecoder('utf-8', { ignoreBOM: true });
  const decode = (bytes) => newDecoder().decode(bytes);

  class Refusal {
    constructor(code, reason) {
      Object.assign(this, { code, reason });
    }
  }

  function call(name, at, number = 0, data = undefined) {
    if (encode(at).length > MAX_PATH) throw new Refusal('ENAMETOOLONG', 'the path is too long');
    send(name, number, at, data);
    const answer = new Uint8Array(host.receive());
    const end = answer.indexOf(0);
    if (end) throw new Refusal(decode(answer.subarray(0, end)), decode(answer.subarray(end + 1)));
    return answer.subarray(1);
  }

  /** What `action` returns, or undefined if it is refused with one of `codes`. */
  function unless(codes, action) {
    try {
      return action();
    } catch (error) {
      if (!codes.includes(error.code)) throw error;
    }
  }

  function checkPath(path) {
    if (typeof path !== 'string' || !path || path.includes('\0')) throw new Refusal('EINVAL', 'not a path');
    return path;
  }

  function namesOf(path) {
    const names = checkPath(path).split('/').filter((name) => name && name !== '.');
    return path[0] === '/' && names[0] === MOUNT ? names.slice(1) : names;
  }

  function resolve(path, followsLast = true) {
    const ahead = namesOf(path);
    let behind = [];
    for (let links = 0; ahead.length;) {
      const name = ahead.shift();
      if (name === '..') {
        behind.pop();
        continue;
      }
      behind.push(name);
      if (!ahead.length && !followsLast) break;
      const link = unless(['EINVAL', 'ENOENT', 'ENOTDIR'], () => call('readlink', behind.join('/')));
      if (!link) continue;
      if (++links > MAX_LINKS) throw new Refusal('ELOOP', 'too many symbolic links');
      const target = decode(link);
      behind = target[0] === '/' ? [] : behind.slice(0, -1);
      ahead.unshift(...namesOf(target));
    }
    return behind.join('/');
  }

  const join = (at, name) => at && name ? `${at}/${name}` : at || name;

  /** The path of what lies at `below` in the directory `path`, spelled as the snippet spelled that. */
  function pathBelow(path, below) {
    const rest = join(namesOf(path).join('/'), below);
    const isMounted = new RegExp(`^/+${MOUNT}(/|$)`).test(path) || rest.split('/')[0] === MOUNT;
    return `/${join(isMounted ? MOUNT : '', rest)}`;
  }

  function look(at) {
    const answer = unless(['ENOENT', 'ENOTDIR'], () => call('stat', at));
    if (!answer) throw new Refusal('ENOENT', 'no such path');
    const [kind, inode, mode, mtime, size] = decode(answer).split(' ').map((word, i) => i ? Number(word) : word);
    return { inode, mode, mtime, size, isFile: kind === 'f', isDirectory: kind === 'd', isSymbolicLink: kind === 'l' };
  }

  const lookIfThere = (at) => unless(['ENOENT'], () => look(at));

  function stat(path, followsLast) {
    return { name: namesOf(path).at(-1) ?? '', ...look(resolve(path, followsLast)) };
  }

  function list(at) {
    const entries = [];
    for (let page; (page = call('list', at, entries.length)).length;) {
      for (const entry of decode(page).split('\0').slice(0, -1)) entries.push({ kind: entry[0], name: entry.slice(1) });
    }
    return entries.sort((a, b) => a.name < b.name ? -1 : 1);
  }

  /** All that is under `at`, with a directory before its contents. Follows no link. */
  function walk(at, below = '', found = []) {
    for (const { kind, name } of list(join(at, below))) {
      found.push({ kind, below: join(below, name) });
      if (kind === 'd') walk(at, join(below, name), found);
    }
    return found;
  }

  /** The same, except that a file stands for itself. */
  function walkAny(at) {
    const { isDirectory, isFile } = look(at);
    return isDirectory ? walk(at) : [{ kind: isFile ? 'f' : '?', below: '' }];
  }

  function* chunksOf(at) {
    for (let offset = 0; ; offset += CHUNK) {
      const chunk = call('read', at, offset);
      yield chunk;
      if (chunk.length < CHUNK) return;
    }
  }

  function readBytes(path) {
    const at = resolve(path);
    const bytes = new Uint8Array(look(at).size);
    let length = 0;
    for (const chunk of chunksOf(at)) {
      bytes.set(chunk.subarray(0, bytes.length - length), length);
      length = Math.min(length + chunk.length, bytes.length);
    }
    return length < bytes.length ? bytes.slice(0, length) : bytes;
  }

  /** Calls `visit` with each line of a file, holding little more than that line at a time. */
  function eachLine(at, visit) {
    const decoder = newDecoder();
    let rest = '';
    let number = 0;
    for (const chunk of chunksOf(at)) {
      const lines = decoder.decode(chunk, { stream: chunk.length === CHUNK }).split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop();
      for (const line of lines) visit(line, ++number);
    }
    if (rest) visit(rest, ++number);
  }

  function globToRegExp(glob) {
    const meanings = { '**/': '(?:.*/)?', '**': '.*', '*': '[^/]*' };
    return new RegExp(`^${glob.replace(/\*\*\/|\*\*|[*\\^$.+?()[\]{}|]/g, (part) => meanings[part] ?? `\\${part}`)}$`, 's');
  }

  function makeDirectories(at) {
    if (lookIfThere(at)?.isDirectory) return;
    const parent = at.split('/').slice(0, -1).join('/');
    if (!lookIfThere(parent)) makeDirectories(parent);
    call('mkdir', at);
  }

  const calls = {
    readFile: (path) => decode(readBytes(path)),
    readFileBytes: readBytes,
    stat: (path) => stat(path, true),
    lstat: (path) => stat(path, false),
    exists: (path) => Boolean(lookIfThere(resolve(path))),

    readlink(path) {
      const at = resolve(path, false);
      if (!look(at).isSymbolicLink) throw new Refusal('EINVAL', 'not a symlink');
      return decode(call('readlink', at));
    },

    readdir: (path) => list(resolve(path)).map(({ name }) => name),

    find(path, glob) {
      const pattern = globToRegExp(String(glob ?? '**'));
      return walk(resolve(path)).filter(({ below }) => pattern.test(below))
        .map(({ kind, below }) => ({ path: pathBelow(path, below), type: kind === 'd' ? 'dir' : 'file' }));
    },

    ls(path) {
      const at = resolve(path);
      const entries = lookIfThere(at) ? walkAny(at) : [];
      return entries.filter(({ kind }) => kind !== 'd').map(({ below }) => pathBelow(path, below));
    },

    grep(wanted, path, { ignoreCase } = {}) {
      if (typeof wanted !== 'string') throw new Refusal('EINVAL', 'the text to look for must be a string');
      const fold = (text) => ignoreCase ? text.toLowerCase() : text;
      const [at, needle, matches] = [resolve(path), fold(wanted), []];
      for (const { below } of walkAny(at).filter(({ kind }) => kind === 'f')) {
        eachLine(join(at, below), (text, line) => {
          if (fold(text).includes(needle)) matches.push({ path: pathBelow(path, below), line, text });
        });
      }
      return matches;
    },

    writeFile(path, data) {
      if (typeof data !== 'string' && !ArrayBuffer.isView(data) && !(data instanceof ArrayBuffer)) {
        throw new Refusal('EINVAL', 'the data must be a string or a Uint8Array');
      }
      const [at, bytes] = [resolve(path), typeof data === 'string' ? encode(data) : bytesOf(data)];
      call('allot', at, bytes.length);
      for (let offset = 0; offset < bytes.length; offset += CHUNK) {
        call('write', at, offset, bytes.subarray(offset, offset + CHUNK));
      }
    },

    mkdir(path, { recursive } = {}) {
      if (recursive) makeDirectories(resolve(path));
      else call('mkdir', resolve(path, false));
    },

    rm(path, { recursive, force } = {}) {
      const at = resolve(path, false);
      if (!at) throw new Refusal('EPERM', 'the root cannot be removed');
      const found = force ? lookIfThere(at) : look(at);
      if (found?.isDirectory && recursive) for (const { below } of walk(at).reverse()) call('remove', join(at, below));
      if (found) call('remove', at);
    },

    chmod(path, mode) {
      if (!Number.isInteger(mode) || mode < 0) throw new Refusal('EINVAL', 'the mode must be a number, such as 0o644');
      call('chmod', resolve(path), mode & 0o777);
    },

    symlink(target, path) {
      if (encode(checkPath(target)).length > MAX_PATH) throw new Refusal('ENAMETOOLONG', 'the target is too long');
      call('symlink', resolve(path, false), 0, encode(target));
    },
  };

  const state = {};
  for (const [name, action] of Object.entries(calls)) {
    state[name] = async (...values) => {
      try {
        return action(...values) ?? null;
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        const path = values[name === 'grep' || name === 'symlink' ? 1 : 0];
        throw Object.assign(new Error(`${error.code}: ${error.reason}: ${String(path)}`), { code: error.code, path });
      }
    };
  }
  return state;
};
