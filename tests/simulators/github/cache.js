// Keeps what every process would otherwise make again. Installing the packages anew empties it.
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';

const DIR = fileURLToPath(new URL('../../node_modules/.cache/github-simulator', import.meta.url));

// The text that `make` returns, from this call or an earlier one with the same name.
export function cached(name, make) {
  const file = `${DIR}/${name}`;
  if (!fs.existsSync(file)) {
    fs.mkdirSync(DIR, { recursive: true });
    fs.writeFileSync(`${file}.${process.pid}`, make());
    fs.renameSync(`${file}.${process.pid}`, file);
  }
  return fs.readFileSync(file, 'utf8');
}
