// Runs the linters and the tests from one queue. scripts/test and scripts/lint build, then call this.
// usage: node tests/suite/main.js [lint | quick | FILE...]
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { root } from '../lib/machine.js';
import { fileJob, findFiles, unitJobs } from './jobs.js';
import { formatJob, lintJobs } from './lint.js';
import { BUILDS, LONG, QUICK, runsOf, unusedNames } from './plan.js';
import { runAll, runCommand } from './queue.js';
import { Report } from './report.js';

const cacheDir = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'ranproof-tests');
const knownTimes = path.join(cacheDir, 'seconds.json');
const logDir = path.join(root, BUILDS.plain, 'test-logs');
const testFiles = findFiles('tests', /\.test\.js$/);

// Many tests mostly wait, so each core has room for two.
const width = Number(process.env.RANPROOF_TEST_JOBS ?? 2 * os.availableParallelism());

// Each Node would spend a tenth of a second reading these certificates, and no test leaves loopback.
const { NODE_EXTRA_CA_CERTS, ...environment } = process.env;

const isIn = (names, file) => names.some((name) => file?.startsWith(`tests/${name}`));
const logFile = (name, extension) => path.join(logDir, `${name.replace(/\W+/g, '-').replace(/-$/, '')}.${extension}`);

function refuse(message) {
  console.error(`ranproof: ${message}`);
  process.exit(2);
}

function fileJobs(files, runs = runsOf) {
  return files.flatMap((file) => runs(file).map((run) => fileJob(file, run, logFile([file, ...Object.values(run)].join(), 'tap'))));
}

/** The test files that a file or a directory stands for. */
function filesNamedBy(argument) {
  const name = path.relative(root, argument);
  const files = testFiles.filter((file) => file === name || file.startsWith(`${name}/`));
  if (!files.length) refuse(`${argument} is not a *.test.js file under tests/, or a directory with one`);
  return files;
}

function chooseJobs(args) {
  if (args.join() === 'lint') return lintJobs(cacheDir);
  if (args.join() === 'quick') {
    const files = testFiles.filter((file) => isIn(QUICK, file));
    return [formatJob, ...unitJobs('plain'), ...fileJobs(files, () => [{ build: 'plain' }])];
  }
  if (args.length) return fileJobs([...new Set(args.flatMap(filesNamedBy))]);

  const unused = unusedNames(testFiles);
  if (unused.length) refuse(`tests/suite/plan.js names files that do not exist: ${unused.join(', ')}`);
  return [...lintJobs(cacheDir), ...Object.keys(BUILDS).flatMap(unitJobs), ...fileJobs(testFiles)];
}

/** With the longest first, no core is left idle at the end while one job runs on. */
function longestFirst(jobs, known) {
  const expected = ({ name, file }) => known[name] ?? (isIn(LONG, file) ? 100 : file ? 10 : 1);
  return [...jobs].sort((a, b) => expected(b) - expected(a));
}

function saveTimes(times, known) {
  const rows = times.sort((a, b) => b.cpu - a.cpu).map(({ name, wall, cpu }) => `${wall.toFixed(2)}\t${cpu.toFixed(2)}\t${name}\n`);
  fs.writeFileSync(path.join(logDir, 'times.tsv'), `wall\tcpu\tjob\n${rows.join('')}`);

  // Another checkout may be reading the file.
  const latest = Object.fromEntries(times.map(({ name, wall }) => [name, wall]));
  fs.writeFileSync(`${knownTimes}.${process.pid}`, JSON.stringify({ ...known, ...latest }));
  fs.renameSync(`${knownTimes}.${process.pid}`, knownTimes);
}

if (!(width >= 1)) refuse('RANPROOF_TEST_JOBS takes a number');
fs.mkdirSync(cacheDir, { recursive: true });
const known = fs.existsSync(knownTimes) ? JSON.parse(fs.readFileSync(knownTimes)) : {};
const jobs = longestFirst(chooseJobs(process.argv.slice(2)), known);
const report = new Report();

fs.rmSync(logDir, { recursive: true, force: true });
fs.mkdirSync(logDir, { recursive: true });
console.log(`${jobs.length} jobs, ${width} at once. Their output and times go to ${path.relative('.', logDir)}/`);
await runAll(jobs, width, async (job) => {
  const log = logFile(job.name, 'log');
  const ending = await runCommand(job.command, { ...environment, ...job.env }, log);
  if (report.add(job, ending, log)) job.onPass?.();
});
saveTimes(report.times, known);
process.exitCode = report.finish() ? 0 : 1;
