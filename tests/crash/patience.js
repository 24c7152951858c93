import { until as untilWithin } from '../lib/harness.js';

/** The walk is often left to run beside other work, at a low priority. */
export const until = (probe, what) => untilWithin(probe, what, 180_000);
