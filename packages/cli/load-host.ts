import { createRequire } from 'node:module';

/** Through `require`, which loads these hundreds of ES modules about a quarter faster than `import` does. */
export const loadHost = (): typeof import('../host/index.ts') =>
  createRequire(import.meta.url)('../host/index.js') as typeof import('../host/index.ts');
