// Lays out stand-ins for installed toolchains.
import fs from 'node:fs';
import path from 'node:path';

export const program = (says) => `#!/bin/sh\necho '${says}'\n`;

/** Like writeFiles, but a script is executable and `{ link }` is a symbolic link. */
export function writeTree(dir, files) {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(dir, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    if (typeof content === 'object') fs.symlinkSync(content.link, file);
    else fs.writeFileSync(file, content, { mode: content.startsWith('#!') ? 0o755 : 0o644 });
  }
  return dir;
}

/** The files of one version in a tool cache. Its program prints its name and version. */
export function cachedTool(cache, folder, version, name) {
  const arch = folder === 'PyPy' ? 'x64' : process.arch;
  const dir = path.join(cache, folder, version, arch);
  return { [`${dir}/bin/${name}`]: program(`${name} ${version}`), [`${dir}.complete`]: '' };
}
