import { setTimeout as sleep } from 'node:timers/promises';
import type { Subsystem } from '../../kernel/index.ts';
import { Metrics } from '../metrics.ts';
import type { Strapi } from '../strapi.ts';
import { workerNumber } from '../settings.ts';

export interface OperationsMembers {
  readonly metrics: Metrics;
}

const READ_METRICS = 'admin::metrics.read';
const READY_WITHIN_MS = 2000;

/** Probes that arrive together share one statement. */
function createDatabaseProbe({ db }: Strapi): () => Promise<boolean> {
  let asking: Promise<boolean> | undefined;
  const ask = (): Promise<boolean> =>
    db.select('select 1').then(
      () => true,
      () => false,
    );
  return () =>
    (asking ??= Promise.race([ask(), sleep(READY_WITHIN_MS, false, { ref: false })]).finally(
      () => (asking = undefined),
    ));
}

/** Adds what a deployment needs: a lock around bootstrap, readiness, load shedding and metrics. */
export async function operationsSubsystem(strapi: Strapi): Promise<Subsystem<OperationsMembers>> {
  const { db, server, access } = strapi;
  const metrics = new Metrics(strapi);
  let unlock: (() => Promise<void>) | undefined;
  const endBootstrap = async (): Promise<void> => {
    await unlock?.();
    unlock = undefined;
  };

  server.dependOn({ isReachable: createDatabaseProbe(strapi), isBacklogged: (writes) => db.isBacklogged(writes) });
  await access.actions.register({
    actionId: READ_METRICS,
    section: 'settings',
    category: 'Metrics',
    displayName: 'Read the metrics',
  });

  return {
    members: { metrics },
    async beforeBootstrap() {
      server.routes({
        type: 'admin',
        routes: [
          {
            method: 'GET',
            path: '/_metrics',
            info: { pluginName: 'metrics' },
            config: { policies: [{ name: 'admin::hasPermissions', config: { actions: [READ_METRICS] } }] },
            async handler(ctx) {
              ctx.type = 'text/plain; version=0.0.4';
              ctx.body = await metrics.text();
            },
          },
        ],
      });
      unlock = await db.lockStart();
    },
    start: endBootstrap,
    listening() {
      db.startServing();
      if (workerNumber) metrics.shareWithWorkers();
    },
    stop: endBootstrap,
  };
}
