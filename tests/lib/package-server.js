// A package server on loopback, and packages for it in each client's format.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';

import { SYSTEM_PATH, defer, tempDir, writeFiles } from './harness.js';
import { writeTree } from './toolchains.js';
import { stopServer } from './servers.js';

function runIn(cwd, script) {
  const env = { PATH: SYSTEM_PATH, GIT_CONFIG_GLOBAL: '/dev/null' };
  return execFileSync('sh', ['-ec', script], { cwd, env, stdio: 'pipe', maxBuffer: Infinity });
}

class Packages {
  requests = [];

  constructor(t) {
    this.t = t;
    this.roots = [tempDir(t)];
  }

  answer(request, response) {
    const name = new URL(request.url, this.url).pathname.replace(/\/$/, '/index.html');
    const isFile = (file) => fs.existsSync(file) && fs.statSync(file).isFile();
    const file = this.roots.map((root) => path.join(root, name)).find(isFile);
    const type = name.endsWith('.html') ? 'text/html' : 'application/octet-stream';
    this.requests.push(name);
    response.writeHead(file ? 200 : 404, { 'content-type': type }).end(file && fs.readFileSync(file));
  }

  put(files) {
    writeFiles(this.roots[0], files);
  }

  /** What `script` prints, among these files. */
  pack(files, script) {
    return runIn(writeTree(tempDir(this.t), files), script);
  }

  /** Returns the manifest's `dist`. */
  npm(manifest, files) {
    const { name, version } = manifest;
    const all = Object.entries({ 'package.json': JSON.stringify(manifest), ...files });
    const tarball = this.pack(Object.fromEntries(all.map(([file, text]) => [`package/${file}`, text])), 'tar -cz package');
    const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`;
    const dist = { tarball: `${this.url}/${name}.tgz`, integrity };
    const index = { name, 'dist-tags': { latest: version }, versions: { [version]: { ...manifest, dist } } };
    this.put({ [name]: JSON.stringify(index), [`${name}.tgz`]: tarball });
    return dist;
  }

  wheel(name, files) {
    const file = `${name}-1.0-py3-none-any.whl`;
    const info = `${name}-1.0.dist-info`;
    const contents = {
      ...files,
      [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`,
      [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
      [`${info}/RECORD`]: '',
    };
    this.put({
      [file]: this.pack(contents, 'python3 -m zipfile -c .zip * && cat .zip'),
      [`${name}/index.html`]: `<!DOCTYPE html><a href="/${file}">${file}</a>`,
    });
  }

  /** The crate `dep`, with an index in git, which any version of Cargo can read. */
  crate(source) {
    const crate = this.pack({
      'dep-1.0.0/Cargo.toml': '[package]\nname = "dep"\nversion = "1.0.0"\n',
      'dep-1.0.0/src/lib.rs': source,
    }, 'tar -cz dep-1.0.0');
    const cksum = createHash('sha256').update(crate).digest('hex');
    this.put({
      'dep.crate': crate,
      'index/config.json': JSON.stringify({ dl: `${this.url}/{crate}.crate` }),
      'index/3/d/dep': JSON.stringify({ name: 'dep', vers: '1.0.0', deps: [], features: {}, cksum }),
    });
    runIn(path.join(this.roots[0], 'index'), `git init -q; git add .
      git -c user.name=a -c user.email=a@example.com commit -qm index; git update-server-info`);
  }

  /** own:dep:1, from Dep.java. Maven's own plug-ins are served from Debian's packages. */
  jar(source) {
    this.roots.push('/usr/share/maven-repo');
    this.put({
      'own/dep/1/dep-1.jar': this.pack({ 'Dep.java': source }, 'javac -d out Dep.java; jar -c -C out .'),
      'own/dep/1/dep-1.pom': `<project><modelVersion>4.0.0</modelVersion>
        <groupId>own</groupId><artifactId>dep</artifactId><version>1</version></project>`,
    });
  }
}

export async function startPackages(t) {
  const packages = new Packages(t);
  const server = http.createServer((request, response) => packages.answer(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(t, () => stopServer(server));
  packages.host = `127.0.0.1:${server.address().port}`;
  packages.url = `http://${packages.host}`;
  return packages;
}
