// Processes that may end at any moment.
import fs from 'node:fs';

function read(pid, file) {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

export const commandLine = (pid) => read(pid, 'cmdline').replaceAll('\0', ' ');

export const isAlive = (pid) => /^State:\s+[^ZX\s]/m.test(read(pid, 'status'));

/** The command lines that hold `text`. */
export function running(text) {
  const pids = fs.readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  return pids.map(commandLine).filter((line) => line.includes(text));
}

export function kill(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}
