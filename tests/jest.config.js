import { availableParallelism } from 'node:os';

export default {
  rootDir: '..',
  testMatch: ['<rootDir>/tests/**/*.test.ts'],
  modulePathIgnorePatterns: ['<rootDir>/dist'],
  moduleNameMapper: {
    '^mortise-cms$': '<rootDir>/packages/mortise/index.ts',
    '^mortise-cms/internal$': '<rootDir>/packages/host/index.ts',
    '^mortise-cms/(plugin-.+)$': '<rootDir>/packages/$1/index.ts',
  },
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2023', parser: { syntax: 'typescript' } } }] },
  testEnvironment: '<rootDir>/tests/support/environment.js',
  // Only the tests of faults end the PostgreSQL server, so these need not wait for the disk.
  globals: { postgresFsync: 'off' },
  globalSetup: '<rootDir>/tests/support/start-postgres.js',
  globalTeardown: '<rootDir>/tests/support/stop-postgres.js',
  // Tests mostly wait for the servers that they start, so jest's default of one worker on two cores leaves a core idle.
  maxWorkers: Math.max(3, availableParallelism() - 1),
  testTimeout: 120_000,
};
