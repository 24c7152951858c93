// node tests/with-postgres.js COMMAND...: runs tests with their stores on a PostgreSQL that it starts.
import { spawn } from 'node:child_process';
import { once } from 'node:events';

import { Postgres, hasPostgres } from './lib/postgres.js';

const SKIPPED = 77;

if (!hasPostgres) {
  console.error('needs postgresql');
  process.exit(process.env.CI === 'true' ? 1 : SKIPPED);
}
const postgres = await new Postgres().start();
const env = { ...process.env, RANPROOF_TEST_POSTGRES: postgres.url };
try {
  const [status] = await once(spawn(process.argv[2], process.argv.slice(3), { env, stdio: 'inherit' }), 'exit');
  process.exitCode = status ?? 1;
} finally {
  await postgres.remove();
}
// A service retries a query that the server refuses, so a test could pass in spite of one.
const refusals = postgres.log.split('\n').filter((line) => / (ERROR|STATEMENT): /.test(line));
if (refusals.length) {
  console.error(`PostgreSQL refused:\n${refusals.slice(0, 20).join('\n')}`);
  process.exitCode = 1;
}
