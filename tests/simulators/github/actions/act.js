// A second opinion on what a workflow means: act runs the job on the host, with no Docker.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';

import { findProgram } from './process.js';
import { stripCacheMode } from './workflow.js';

// Left to its defaults, act talks to github.com and listens beyond loopback.
const OFFLINE = [
  '--no-cache-server',
  '--cache-server-addr=127.0.0.1',
  '--artifact-server-addr=127.0.0.1',
  '--container-daemon-socket=-',
  '--action-offline-mode',
];

// act keeps its own directories, and sets these to them.
const ACTS_OWN = ['GITHUB_WORKSPACE', 'GITHUB_EVENT_PATH', 'RUNNER_TEMP', 'RUNNER_TOOL_CACHE'];

function commandLine(runner, env) {
  const { key, labels, run } = runner.job;
  const workflowPath = join(runner.temp, 'workflow.yml');
  writeFileSync(workflowPath, stripCacheMode(run.file.text));
  const variables = Object.entries({ ...env, SHA_REF: run.headSha });
  return [
    findProgram('act'),
    run.event,
    '--json',
    ...OFFLINE,
    `--workflows=${workflowPath}`,
    `--job=${key}`,
    `--eventpath=${runner.eventPath}`,
    `--actor=${run.actor.login}`,
    `--secret=GITHUB_TOKEN=${runner.credential.token}`,
    ...labels.map((label) => `--platform=${label}=-self-hosted`),
    ...variables
      .filter(([name]) => !ACTS_OWN.includes(name))
      .map((pair) => `--env=${pair.join('=')}`),
  ];
}

// A step without an id goes by its index. GitHub's numbers start at 1, with "Set up job".
const actId = (step) => step.spec.id ?? `${step.number - 2}`;

// Turns one of act's JSON records into what GitHub's runner would have logged.
function translate(runner, steps, record) {
  const { log, job } = runner;
  const step = record.stage === 'Main' && steps.find((each) => actId(each) === record.stepID[0]);
  if (!step) return;
  if (step.status === 'queued') {
    step.begin();
    step.echo(step.resolve());
  }
  const exit = /^exit status (\d+)$/.exec(record.msg);
  if (record.raw_output || record.raw) {
    log.write('stdout', Buffer.from(record.raw ?? record.msg));
  } else if (record.stepResult && job.stopped !== 'vanished') {
    log.endStep();
    step.end(job.stopped ? 'cancelled' : record.stepResult, step.resolve().mayFail);
  } else if (exit) {
    log.add(`##[error]Process completed with exit code ${exit[1]}.`);
  }
}

function lineReader(onLine) {
  const decoder = new StringDecoder();
  let partial = '';
  return (chunk) => {
    const lines = decoder.write(chunk).split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop();
    lines.forEach(onLine);
  };
}

export async function runWithAct(runner, steps) {
  if (steps.some((step) => step.spec.uses)) throw new Error("a step's 'uses' is not simulated");
  const complaints = [];
  const onLine = (line) =>
    line.startsWith('{') ? translate(runner, steps, JSON.parse(line)) : complaints.push(line);
  const readers = { stdout: lineReader(onLine), stderr: lineReader(onLine) };

  const env = runner.baseEnv();
  const { code } = await runner.spawn(commandLine(runner, env), {
    cwd: runner.workspace,
    env: { PATH: env.PATH, HOME: runner.home, ACT_DISABLE_VERSION_CHECK: '1' },
    onOutput: (stream, chunk) => readers[stream](chunk),
  });
  runner.log.endStep();
  if (runner.job.stopped === 'vanished') return;

  for (const step of steps.filter(({ status }) => status !== 'completed')) {
    step.end(step.status === 'queued' ? 'skipped' : 'cancelled');
  }
  if (code !== 0 && !runner.failed && !runner.job.stopped) {
    throw new Error(`act exited with ${code}: ${complaints.join('\n')}`);
  }
}
