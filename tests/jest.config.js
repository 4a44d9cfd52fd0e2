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
  globalSetup: '<rootDir>/tests/support/start-postgres.js',
  globalTeardown: '<rootDir>/tests/support/stop-postgres.js',
  testTimeout: 120_000,
};
