import { createRequire } from 'node:module';
import type { Cron } from 'croner';
import { withLocation, type Subsystem } from '../../kernel/index.ts';
import type { Strapi } from '../strapi.ts';
import { workerNumber } from '../settings.ts';

type Work = (context: { strapi: Strapi }, firedAt: Date) => unknown;
type Schedule = string | Date | { rule: string; tz?: string; start?: Date | number; end?: Date | number };

/** The key is a task's name or, for a bare function, its cron pattern. */
export type CronTasks = Record<string, Work | { task: Work; options: Schedule }>;

export interface CronMembers {
  cron: { add(tasks: CronTasks): void; remove(name: string): void };
}

/** Tasks run only in a server that listens, so never during a command, and only in its first worker. */
export function cronSubsystem(strapi: Strapi): Subsystem<CronMembers> {
  const jobs = new Map<string, Cron>();
  const running = new Set<Promise<unknown>>();

  const schedule = (name: string, work: Work, when: Schedule): Cron => {
    const { Cron } = createRequire(import.meta.url)('croner') as typeof import('croner');
    if (typeof work !== 'function' || !when) throw new Error('A task needs "task" and "options".');
    const { rule, tz, start, end } = typeof when === 'string' || when instanceof Date ? { rule: when } : when;
    const [startAt, stopAt] = [start, end].map((time) => (time === undefined ? undefined : new Date(time)));
    return new Cron(rule, { timezone: tz, startAt, stopAt, protect: true }, async () => {
      if (strapi.phase !== 'running' || (workerNumber ?? '1') !== '1') return;
      const run = (async () => work({ strapi }, new Date()))().catch((error: unknown) =>
        strapi.log.error(`The cron task "${name}" failed`, error),
      );
      running.add(run);
      await run;
      running.delete(run);
    });
  };

  const remove = (name: string): void => {
    jobs.get(name)?.stop();
    jobs.delete(name);
  };

  const add = (tasks: CronTasks): void => {
    for (const [name, given] of Object.entries(tasks)) {
      const { task, options } = typeof given === 'function' ? { task: given, options: name } : given;
      remove(name);
      jobs.set(
        name,
        withLocation(`The cron task "${name}"`, () => schedule(name, task, options)),
      );
    }
  };

  return {
    members: { cron: { add, remove } },
    start() {
      if (strapi.config.get('server.cron.enabled')) add(strapi.config.get('server.cron.tasks', {}));
    },
    async stop() {
      for (const name of jobs.keys()) remove(name);
      await Promise.all(running);
    },
  };
}
