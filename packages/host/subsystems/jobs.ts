import { jobMigrations, Jobs } from '../../database/index.ts';
import type { Subsystem } from '../../kernel/index.ts';
import type { Strapi } from '../strapi.ts';

export interface JobMembers {
  readonly jobs: Jobs;
}

export async function jobsSubsystem({ db, content }: Strapi): Promise<Subsystem<JobMembers>> {
  const jobs = new Jobs(db);
  await db.migrate('jobs', jobMigrations);
  content.onErase(async (erasure) => ({ erase: await jobs.prepareErasure(erasure) }));
  return { members: { jobs }, listening: () => jobs.start(), beforeDestroy: () => jobs.stop() };
}
