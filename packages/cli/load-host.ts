import { createRequire } from 'node:module';

/** Through `require`, which loads these hundreds of ES modules about a quarter faster than `import` does. */
export const loadHost = (): typeof import('../mortise/index.ts') =>
  createRequire(import.meta.url)('../mortise/index.js') as typeof import('../mortise/index.ts');
