import { availableParallelism } from 'node:os';

export default {
  rootDir: '..',
  testMatch: ['<rootDir>/tests/**/*.test.ts'],
  modulePathIgnorePatterns: ['<rootDir>/dist'],
  testRunner: '<rootDir>/tests/support/run-file.js',
  transform: {},
  testSequencer: '<rootDir>/tests/support/sequencer.js',
  // Only the tests of faults end the PostgreSQL server, so these need not wait for the disk.
  globals: { mayLoseData: true, warmProcesses: true },
  globalSetup: '<rootDir>/tests/support/start-postgres.js',
  globalTeardown: '<rootDir>/tests/support/stop-postgres.js',
  // Tests mostly wait for the servers that they start, so jest's default of one worker on two cores leaves a core idle.
  maxWorkers: Math.max(3, availableParallelism() - 1),
  // The default of half a second is too short for a worker on a busy machine.
  workerGracefulExitTimeout: 10_000,
  testTimeout: 120_000,
};
