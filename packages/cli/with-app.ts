import type { Core } from '../host/index.ts';
import { loadHost } from './load-host.ts';

/** Opens the app in the working directory for one command, without listening, and always closes it. */
export async function withApp<Result>(
  work: (strapi: Core.Strapi) => Result | Promise<Result>,
  { prepare = true, bootstrap = prepare }: { prepare?: boolean; bootstrap?: boolean } = {},
): Promise<Result> {
  const { createMortise, runAs } = loadHost();
  const strapi = createMortise({ quiet: true });
  try {
    await strapi.register();
    if (prepare) await strapi.prepare();
    if (bootstrap) await strapi.load();
    return await runAs({ via: 'cli', name: process.argv[2] }, () => work(strapi));
  } finally {
    await strapi.destroy();
  }
}
