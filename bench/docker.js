// The docker provider, beside `docker run --rm`. Rounds alternate, so that both see the same noise.
import path from 'node:path';

import { build, tempDir, withCleanup, writeConfig } from '../tests/lib/harness.js';
import { rootFiles, startDocker } from '../tests/lib/dockerd.js';
import { median, report, timeCommand } from './measure.js';

const ROUNDS = 5;
const PAUSE_MS = 300; // between runs, for the engine to remove a container that has ended
const LOCKED_DOWN = '--network none --read-only --cap-drop ALL --security-opt no-new-privileges --user 1000';

await withCleanup(async (scope) => {
  const { host, load } = await startDocker(scope);
  await load('bare', rootFiles(scope));
  const config = writeConfig(scope, { docker: { host, image: 'bare' } });
  const options = { cwd: tempDir(scope), env: { PATH: '/usr/bin:/bin', HOME: tempDir(scope) }, pauseMs: PAUSE_MS, runs: 5 };
  const [theirs, ours] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    theirs.push(timeCommand(`docker -H ${host} run --rm ${LOCKED_DOWN} --memory 64m --memory-swap 64m --pids-limit 64 bare true`, options));
    ours.push(timeCommand(`${path.join(build, 'ranproof')} run --config ${config} --provider docker --memory 64M --processes 64 -- true`, options));
  }
  const ratio = median(ours.map((ms, round) => ms / theirs[round]));
  report([
    ['docker run --rm, with the same limits', `${median(theirs).toFixed(0)} ms`],
    ['ranproof run --provider docker', `${median(ours).toFixed(0)} ms`],
    ['as a share of docker run', ratio.toFixed(2), '1', ratio <= 1],
  ]);
});
