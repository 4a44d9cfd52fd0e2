import { createRequire } from 'node:module';
import type { Core, KernelOptions } from '../host/index.ts';

/** Loads Mortise with `require`, which reads its hundreds of ES modules about a quarter faster than `import`. */
export const loadHost = (): typeof import('../mortise/index.ts') =>
  createRequire(import.meta.url)('../mortise/index.js') as typeof import('../mortise/index.ts');

interface AppOptions extends Pick<KernelOptions, 'configure'> {
  prepare?: boolean;
  bootstrap?: boolean;
}

/** Opens the app in the working directory for one command, without listening, and always closes it. */
export async function withApp<Result>(
  work: (strapi: Core.Strapi) => Result | Promise<Result>,
  { prepare = true, bootstrap = prepare, configure }: AppOptions = {},
): Promise<Result> {
  const { createMortise, runAs } = loadHost();
  const strapi = createMortise({ quiet: true, configure });
  try {
    await strapi.register();
    if (prepare) await strapi.prepare();
    if (bootstrap) await strapi.load();
    return await runAs({ via: 'cli', name: process.argv[2] }, () => work(strapi));
  } finally {
    await strapi.destroy();
  }
}
