import base from '../jest.config.js';

// These tests restart PostgreSQL, so it must be one that the run starts.
delete process.env.TEST_POSTGRES_URL;

export default {
  ...base,
  rootDir: '../..',
  testMatch: [`<rootDir>/tests/faults/*.${process.env.FAULTS === 'soak' ? 'soak' : 'fault'}.ts`],
  // Each server gets a process of its own, as in production.
  globals: {},
  maxWorkers: 1,
  testTimeout: 1_800_000,
  verbose: true,
};
