// What most tests need, in one import. The programs under test come from RANPROOF_BUILD.
export * from './assert.js';
export * from './cleanup.js';
export * from './cli.js';
export * from './files.js';
export * from './github.js';
export * from './machine.js';
export * from './processes.js';
export * from './service.js';
export { needsPostgres, postgresServer } from './postgres.js';
