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

const jobNameOf = (task: string): string => `cron:${encodeURIComponent(task)}`;

/** Every node tries to add the job for a tick. The first does, unless the task's last run is still going. */
function addTick({ db, jobs }: Strapi, task: string, tick: Date): Promise<void> {
  const [name, key] = [jobNameOf(task), tick.toISOString()];
  const add = async (): Promise<void> => {
    db.lock(`job:${name}`);
    if (
      (await jobs.count({ name, key })) + (await jobs.count({ name, group: '', state: ['waiting', 'running'] })) ===
      0
    )
      await jobs.enqueue(name, key, { key });
  };
  return db.transaction(add, { short: true });
}

/** Each tick of a task is a job, so it runs once for all nodes, and never during a command. */
export function cronSubsystem(strapi: Strapi): Subsystem<CronMembers> {
  const tasks = new Map<string, { timer: Cron; undefine(): void }>();

  const startTimer = (name: string, when: Schedule): Cron => {
    const { Cron } = createRequire(import.meta.url)('croner') as typeof import('croner');
    const { rule, tz, start, end } = typeof when === 'string' || when instanceof Date ? { rule: when } : when;
    const [startAt, stopAt] = [start, end].map((time) => (time === undefined ? undefined : new Date(time)));
    // A date such as "ten seconds after the start" differs between workers, so only the first one follows it.
    const isFollowed = !(rule instanceof Date) || strapi.phase === 'running' || (workerNumber ?? '1') === '1';
    const timer = new Cron(rule, { timezone: tz, startAt, stopAt }, async () => {
      const tick = next ?? new Date();
      next = timer.nextRun();
      if (strapi.phase !== 'running' || !isFollowed) return;
      await strapi.db
        .detached(() => addTick(strapi, name, tick))
        .catch((error: unknown) => strapi.log.error(`The cron task "${name}" failed`, error));
    });
    let next: Date | null = timer.nextRun();
    return timer;
  };

  const schedule = (name: string, work: Work, when: Schedule): void => {
    if (typeof work !== 'function' || !when) throw new Error('A task needs "task" and "options".');
    const timer = startTimer(name, when);
    // A task is not written to be repeated, so a tick that fails or is cut short does not run again by itself.
    const undefine = strapi.jobs.define<string>(jobNameOf(name), {
      title: `Cron task "${name}"`,
      retryAfter: [],
      resumes: false,
      async run({ input }) {
        await work({ strapi }, new Date(input));
      },
    });
    tasks.set(name, { timer, undefine });
  };

  const remove = (name: string): void => {
    tasks.get(name)?.timer.stop();
    tasks.get(name)?.undefine();
    tasks.delete(name);
  };

  const add = (added: CronTasks): void => {
    for (const [name, given] of Object.entries(added)) {
      const { task, options } = typeof given === 'function' ? { task: given, options: name } : given;
      remove(name);
      withLocation(`The cron task "${name}"`, () => schedule(name, task, options));
    }
  };

  return {
    members: { cron: { add, remove } },
    start() {
      if (strapi.config.get('server.cron.enabled')) add(strapi.config.get('server.cron.tasks', {}));
    },
    stop() {
      for (const name of tasks.keys()) remove(name);
    },
  };
}
