import type { Core } from '../host/index.ts';
import { holdYoungGeneration } from './heap.ts';
import { loadHost } from './with-app.ts';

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
  // A plugin may not await a write that then fails. That must not end the process and every other request.
  process.on('unhandledRejection', (error) =>
    strapi.log.error('A promise was rejected, and nothing handled it', error),
  );
  // A log that cannot be written, as on a full disk, must not end the process either.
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
