// What can go wrong at each kind of point.

/** A kill takes the service, the runner, or the service with every process below it. */
const kills = (victim, moments) => moments.map((moment) => ({ name: `kill-${victim}-${moment}`, victim, moment }));

const FAILED_CALLS = [
  { name: 'error', moment: 'before', effect: 'error' },
  { name: 'timeout', moment: 'before', effect: 'timeout' },
  { name: 'lost-reply', moment: 'after', effect: 'drop' },
];

// libcurl itself sends some requests again when a connection drops, but none after an error.
const FALSE_ERROR = { name: 'false-error', moment: 'after', effect: 'error' };
const REFUSED_COMMIT = { name: 'refused', moment: 'before', effect: 'error' };

/** The faults to try at a point of that kind, in a scenario with those victims. */
export function faultsAt(kind, victims) {
  const moments = kind === 'command' ? ['during'] : ['before', 'after'];
  const others = { command: [], commit: [REFUSED_COMMIT], read: FAILED_CALLS, write: [...FAILED_CALLS, FALSE_ERROR] };
  return [...victims.flatMap((victim) => kills(victim, moments)), ...others[kind]];
}
