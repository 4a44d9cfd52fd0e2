import { errors, JOB_STATES, remember, z, type Core, type Job } from 'mortise-cms/internal';
import { TABLE_JOB } from '../../tables/job.ts';
import { MANAGE_JOBS, READ_JOBS } from '../actions.ts';
import { BULK_JOB } from '../content/bulk-job.ts';
import { findToken, userNames } from '../names.ts';
import { route } from '../route.ts';

const PAGE_SIZE = 50;
const CALLER = /^(token|user) (\d+)\b/;

/** Names the caller or the webhook that a job's group stands for. */
async function ownerOf(strapi: Core.Strapi, name: string, group: string): Promise<string> {
  if (name.startsWith('webhooks.'))
    return (await strapi.service('plugin::webhooks.store').findWebhook(group))?.name ?? '';
  const [, kind, id] = (['mcp.tool', BULK_JOB, TABLE_JOB].includes(name) && CALLER.exec(group)) || [];
  if (!kind) return group;
  const owner =
    kind === 'token' ? (await findToken(strapi, Number(id)))?.name : (await userNames(strapi)).get(Number(id));
  return owner ?? `A deleted ${kind}`;
}

async function findJob({ jobs }: Core.Strapi, id: string): Promise<Job> {
  const job = await jobs.get(id);
  if (!job) throw new errors.NotFoundError('This job is no longer kept.');
  return job;
}

// A job's input and output may hold content or secrets, so the panel shows neither.
export const jobRoutes = [
  route({
    method: 'GET',
    path: '/jobs',
    permission: READ_JOBS,
    input: z.object({
      name: z.string().optional(),
      state: z.enum(JOB_STATES).optional(),
      before: z.coerce.number().int().optional(),
    }),
    async handle({ strapi, input }) {
      const found = await strapi.jobs.list({ ...input, limit: PAGE_SIZE + 1 });
      const owners = new Map<string, Promise<string>>();
      const jobs = found.slice(0, PAGE_SIZE).map(async ({ name, group, ...job }) => {
        const definition = strapi.jobs.definitions.get(name);
        const owner = await remember(owners, `${name} ${group}`, () => ownerOf(strapi, name, group));
        return { ...job, kind: definition?.title ?? name, owner, repeats: definition?.every !== undefined };
      });
      const kinds = [...strapi.jobs.definitions]
        .filter(([, { every }]) => !every)
        .map(([name, { title = name }]) => ({ name, title }));
      return { kinds, jobs: await Promise.all(jobs), next: found[PAGE_SIZE] && found[PAGE_SIZE - 1]!.id };
    },
  }),
  route({
    method: 'POST',
    path: '/jobs/:id/cancel',
    permission: MANAGE_JOBS,
    audit: 'job.cancel',
    async handle({ strapi, params, addAuditDetail }) {
      const job = await findJob(strapi, params.id!);
      const definition = strapi.jobs.definitions.get(job.name);
      addAuditDetail({ name: job.name, title: job.title });
      if (definition?.every) throw new errors.ValidationError('A job that repeats cannot be cancelled.');
      await strapi.db.transaction(async () => {
        await definition?.onStop?.(job);
        if (!(await strapi.jobs.cancel(job.id))) throw new errors.ConflictError('This job has already ended.');
      });
    },
  }),
  route({
    method: 'POST',
    path: '/jobs/:id/retry',
    permission: MANAGE_JOBS,
    audit: 'job.retry',
    async handle({ strapi, params, addAuditDetail }) {
      const { id, name, title } = await findJob(strapi, params.id!);
      addAuditDetail({ name, title });
      if (!(await strapi.jobs.retry(id)))
        throw new errors.ConflictError(
          'Only a job that failed or was cancelled, and still has its input, can run again.',
        );
    },
  }),
];
