// Finds the points of a scenario, and tries a fault at one of them.
import { withCleanup } from '../lib/harness.js';
import { faultsAt } from './faults.js';
import { untilIdle, checkExecutions, checkNothingLeft } from './invariants.js';
import { scenarios } from './scenarios.js';
import { Trial } from './trial.js';

function attempt(scenario, shared, target) {
  return withCleanup(async (t) => {
    const trial = new Trial(t, target);
    const world = await scenario.prepare(t, trial, await trial.open(), shared);
    try {
      await untilIdle(world);
      trial.arm({ ...world, ownsSandboxes: scenario.local });
      const whole = await scenario.play(trial, world);
      await untilIdle(trial);
      await trial.disarm();
      await checkNothingLeft(trial, world);
      checkExecutions(trial, scenario.executions, whole);
      return {
        points: trial.points,
        typical: scenario.isTypical?.(world) ?? true,
        outcome: !trial.faultInjected ? 'not reached' : whole ? 'whole' : 'lost',
      };
    } catch (error) {
      await trial.disarm();
      const log = world.service.log().slice(-12).map((line) => JSON.stringify(line));
      throw new Error([error.message, ...log].join('\n'), { cause: error });
    }
  });
}

async function pointsOf(scenario, shared) {
  for (let tries = 0; tries < 5; tries++) {
    const { points, typical } = await attempt(scenario, shared);
    if (typical) return points;
  }
  throw new Error('the scenario never took its usual course');
}

/**
 * Goes through a scenario with no fault, and returns a step for each fault at each point. A step's
 * `take` throws, or resolves to 'whole', to 'lost' if a run rightly has no result, or to 'not
 * reached': how many polls and leases there are depends on timing.
 */
export async function listSteps(t, name) {
  const scenario = scenarios[name];
  const shared = await scenario.share?.(t);
  const points = await pointsOf(scenario, shared);
  const victims = scenario.local ? ['service', 'runner', 'all'] : ['service'];
  const steps = points.flatMap((point) => faultsAt(point.kind, victims).map((fault) => ({
    name: `${name} ${point.name} ${fault.name}`,
    take: async () => (await attempt(scenario, shared, { name: point.name, fault })).outcome,
  })));
  return { points, steps };
}
