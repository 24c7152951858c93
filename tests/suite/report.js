// Prints how each job ended, and then the totals.
import fs from 'node:fs';
import os from 'node:os';

/** The exit status of a program that lacks what it needs to test anything. */
const SKIPPED = 77;

const seconds = (time) => time.toFixed(1);
const machineCpu = () => os.cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys, 0) / 1000;

/** What a job's TAP report says, or else its exit status: `{ passed, failed, skips, notes }`. */
function countTests({ tap }, status, output) {
  if (status === SKIPPED) return { passed: 0, failed: 0, skips: [output.trim()], notes: [] };
  if (!tap) return { passed: Number(status === 0), failed: Number(status !== 0), skips: [], notes: [] };

  const text = fs.existsSync(tap) ? fs.readFileSync(tap, 'utf8') : '';
  const all = (pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
  const total = (name) => Number(all(new RegExp(`^# ${name} (\\d+)$`, 'gm')).at(-1) ?? 0);
  const counts = { passed: total('pass'), skips: all(/^ *ok .* # SKIP ?(.*)$/gm), notes: all(/^ *# note: (.*)$/gm) };
  // A file fails too if it ends badly outside any test, or ends without having reported one.
  const broken = status !== 0 || counts.passed + counts.skips.length === 0;
  return { ...counts, failed: Math.max(total('fail') + total('cancelled'), Number(broken)) };
}

export class Report {
  #results = [];
  #began = performance.now();
  #cpuBefore = machineCpu();

  /** Prints a line for the job, and all its output if it failed. Returns whether it passed. */
  add(job, { status, wall, cpu }, log) {
    const output = fs.readFileSync(log, 'utf8');
    const counts = countTests(job, status, output);
    const word = counts.failed ? 'FAIL' : counts.passed ? 'ok  ' : 'skip';
    this.#results.push({ name: job.name, wall, cpu, ...counts });
    if (counts.failed || !job.quiet) console.log(`${word} ${job.name}: ${seconds(wall)} s, ${seconds(cpu)} s of CPU`);
    if (counts.failed) console.log(output.trimEnd().replace(/^/gm, '    '));
    return !counts.failed;
  }

  /** Each job's `{ name, wall, cpu }`. */
  get times() {
    return this.#results.map(({ name, wall, cpu }) => ({ name, wall, cpu }));
  }

  /** Prints the totals, and returns whether every job passed. */
  finish() {
    const sum = (key) => this.#results.reduce((total, result) => total + result[key], 0);
    const skips = this.#results.flatMap((result) => result.skips);
    const wall = (performance.now() - this.#began) / 1000;

    console.log(`\n${this.#results.length} jobs took ${seconds(wall)} s, in which the machine used ${seconds(machineCpu() - this.#cpuBefore)} s of CPU`);
    for (const note of this.#results.flatMap((result) => result.notes)) console.log(note);
    for (const reason of new Set(skips)) console.log(`skipped ${skips.filter((each) => each === reason).length}: ${reason}`);
    for (const { name } of this.#results.filter(({ failed }) => failed)) console.log(`failed: ${name}`);
    console.log(`${sum('passed')} passed, ${sum('failed')} failed, ${skips.length} skipped`);
    return sum('failed') === 0;
  }
}
