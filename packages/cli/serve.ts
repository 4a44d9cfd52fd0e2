import type { Core } from '../host/index.ts';
import { holdYoungGeneration } from './heap.ts';
import { loadHost } from './load-host.ts';

/** Serves the app in the working directory until the process is told to stop. */
export async function serve(autoReload: boolean, onSettled?: (strapi: Core.Strapi) => void): Promise<void> {
  const youngGeneration = holdYoungGeneration();
  const { createMortise } = loadHost();
  const strapi = createMortise({ autoReload });
  // The listeners stay, since npm passes on a Ctrl-C that the terminal has already sent here.
  const stopped = new Promise<void>((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT'])
      process.on(signal, () =>
        strapi.phase === 'running' || strapi.phase === 'destroy' ? resolve() : process.exit(1),
      );
  });
  // Such as a write that a plugin did not wait for, while the database is away. That must not end every request.
  process.on('unhandledRejection', (error) =>
    strapi.log.error('A promise was rejected, and nothing handled it', error),
  );
  // Nor must a log on a full disk.
  process.stdout.on('error', () => {});
  try {
    await strapi.start().finally(() => onSettled?.(strapi));
    youngGeneration.release();
    await stopped;
    strapi.log.info('Stopping');
  } finally {
    await strapi.destroy();
  }
}
