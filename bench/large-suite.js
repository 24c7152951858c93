// Verifying against a large suite, and reading a run that has one, through the service.
import assert from 'node:assert/strict';

import { startService, withCleanup } from '../tests/lib/harness.js';
import { diff } from '../tests/lib/verify.js';
import { connect, cpuOf, median, memoryOf, report } from './measure.js';

const FIXES = 50;

/** Writes a JUnit report whose names share little and whose times differ from run to run, as a real one's do. */
const suite = (tests) => `awk -v fixed="$(ls fix* 2>/dev/null)" -v seed="$(od -An -N3 -tu4 /dev/urandom)" 'BEGIN {
  n = split("total discount empty unicode refund invoice raises default nested timeout cached parses rounds keeps order missing", word)
  srand(1)
  for (i = 0; i < ${tests}; i++) for (j = 0; j < 5; j++) name[i] = name[i] "_" word[1 + int(rand() * n)]
  srand(seed + 0)
  print "<testsuite>"
  for (i = 0; i < ${tests}; i++)
    printf "<testcase classname=\\"tests.unit.test_module_%d.TestCase\\" name=\\"test%s_%d\\" time=\\"%.3f\\">%s</testcase>\\n",
      i / 40, name[i], i, rand() / 10, i == 0 && !fixed ? "<failure/>" : ""
  print "</testsuite>" }' >out.xml`;

async function makeWorkspace(service, tasks) {
  const config = JSON.stringify({ tasks, pull_request: Object.keys(tasks) });
  return (await service.call('POST', '/v1/workspaces', { config })).json.id;
}

async function verifyMany(t, tests) {
  const service = await startService(t);
  const run = `${suite(tests)}; wc -c <out.xml; yes 'PASS src/some.test.js' | head -c 200000; ls fix*`;
  const workspace = await makeWorkspace(service, { test: { run, report: 'out.xml' } });
  const fixes = Array.from({ length: FIXES }, (_, i) => ({ id: `f${i}`, patch: diff(t, {}, { [`fix${i}`]: 'x\n' }) }));
  const began = performance.now();
  const { verdicts, steps } = await service.run({ workspace, fixes });
  const judged = verdicts.filter(({ verdict }) => verdict === 'fixes').length;
  const megabytes = (parseInt(steps[0].stdout, 10) / 1e6).toFixed(1);
  return [
    [`Of ${FIXES} true fixes, \`fixes\` with ${tests} tests (${megabytes} MB a report)`, judged, `${FIXES}`, judged === FIXES],
    ['  the whole verification', `${((performance.now() - began) / 1000).toFixed(0)} s`],
    ["  the service's peak memory", `${memoryOf(service.pid, 'VmHWM').toFixed(0)} MB`],
  ];
}

async function readWhileRunning(t, tests) {
  const service = await startService(t);
  const workspace = await makeWorkspace(service, { test: { run: suite(tests), report: 'out.xml' }, wait: 'echo in; sleep 500' });
  const run = await service.submit({ workspace, tasks: ['test', 'wait'] });
  await service.watch(run, ({ steps }) => steps[1]?.stdout === 'in\n');
  const client = await connect(service);
  const times = [];
  for (let i = 0; i < 21; i++) {
    const before = cpuOf(service.pid);
    const { json: { state, steps: [{ tests: counts }] } } = await client.get(`/v1/runs/${run.id}`);
    times.push(cpuOf(service.pid) - before);
    assert.deepEqual([state, counts.passed + counts.failed], ['running', tests]);
  }
  client.close();
  await service.call('POST', `/v1/runs/${run.id}/cancel?wait=30`);
  return [[`Processor time to read a running run with ${tests} tests`, `${median(times).toFixed(1)} ms`, '10 ms', median(times) < 10]];
}

await withCleanup(async (t) => report([...await verifyMany(t, 20_000), ...await readWhileRunning(t, 200_000)]));
