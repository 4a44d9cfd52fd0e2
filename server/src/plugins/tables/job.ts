import { errors, newCallId, runAs, type Core, type RunningJob } from 'mortise-cms/internal';
import { changeSetsOf } from '../change-sets/index.ts';
import type { ImportReport } from './import/report.ts';
import { loadTables } from './load.ts';
import type { ExportOptions, ImportOptions } from './options.ts';
import type { JobRun, StoredExport } from './service.ts';

export const TABLE_JOB = 'tables.run';

export type TableWork = { changeSet?: number } & (
  { import: ImportOptions & { file: string } } | { export: ExportOptions }
);
type Input = TableWork & { userId: number; callId?: string };

export interface TableOutput {
  imported?: ImportReport;
  exported?: StoredExport;
}

async function run(strapi: Core.Strapi, job: RunningJob<Input>): Promise<TableOutput> {
  const { input, checkpoint } = job;
  const { userId, changeSet, callId = newCallId() } = input;
  const [tables, caller] = await Promise.all([loadTables(strapi), strapi.access.callerForUser(userId)]);
  const stopped = new errors.ForbiddenError('The job was stopped, because your permissions changed.');
  if (!caller) throw stopped;
  let checkedAt = Date.now();
  const steps: JobRun = {
    changeSet,
    checkpoint,
    saveCheckpoint: (value) => job.saveCheckpoint(value),
    async progress(done, total, message) {
      job.signal.throwIfAborted();
      job.progress(done, total, message);
      if (Date.now() - checkedAt < 1000) return;
      checkedAt = Date.now();
      if ((await strapi.access.callerForUser(userId))?.fingerprint !== caller.fingerprint) throw stopped;
    },
  };
  const isImport = 'import' in input;
  const work = async (): Promise<TableOutput> =>
    isImport
      ? { imported: await tables.import(caller, input.import, steps) }
      : { exported: await tables.export(caller, input.export, steps) };
  return runAs({ via: 'admin', userId, callId, name: isImport ? 'table.import' : 'table.export' }, () =>
    changeSet === undefined ? work() : changeSetsOf(strapi).run(caller, changeSet, isImport ? 'write' : 'read', work),
  );
}

/** The panel has a job of its own, since it must also work where MCP is off. */
export function defineTableJob(strapi: Core.Strapi): void {
  strapi.jobs.define<Input>(TABLE_JOB, {
    title: 'Table',
    retryAfter: [],
    concurrency: 2,
    keepDays: 1,
    run: (job) => run(strapi, job),
  });
}
