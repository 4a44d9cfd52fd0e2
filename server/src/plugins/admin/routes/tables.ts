import { createReadStream } from 'node:fs';
import { currentActor, errors, z, type Job } from 'mortise-cms/internal';
import { columnsOf, findType } from '../../tables/columns.ts';
import { TABLE_JOB, type TableOutput, type TableWork } from '../../tables/job.ts';
import { exportOptions, importOptions } from '../../tables/options.ts';
import { serviceOf } from '../../upload/services.ts';
import { route, type PanelRequest } from '../route.ts';
import { fileOf } from './media.ts';

const MOST_UNFINISHED = 10;
const changeSet = z.coerce.number().int().optional();

const groupOf = ({ caller }: PanelRequest): string => `user ${caller.user.id} panel`;

async function start(request: PanelRequest, title: string, work: TableWork): Promise<{ id: string }> {
  const { strapi, caller } = request;
  const group = groupOf(request);
  if ((await strapi.jobs.count({ name: TABLE_JOB, group, state: ['waiting', 'running'] })) >= MOST_UNFINISHED)
    throw new errors.RateLimitError(`${MOST_UNFINISHED} of your imports and exports have not finished. Wait for them.`);
  const input = { ...work, userId: caller.user.id, callId: currentActor().callId };
  return { id: String(await strapi.jobs.enqueue(TABLE_JOB, input, { group, title })) };
}

async function ownJob(request: PanelRequest): Promise<Job<unknown, TableOutput>> {
  const job = await request.strapi.jobs.get<unknown, TableOutput>(request.params.id!);
  if (job?.name === TABLE_JOB && job.group === groupOf(request)) return job;
  throw new errors.NotFoundError('This import or export is no longer kept.');
}

export const tableRoutes = [
  route({
    method: 'GET',
    path: '/tables/fields/:uid',
    permission: null,
    handle({ strapi, guard, params }) {
      const type = findType(strapi, guard, params.uid!, ['read']);
      const columns = columnsOf(type, ['create', 'update']);
      return {
        canImport: type.access('create').allowed || type.access('update').allowed,
        fields: columns.flatMap(({ name, field }) =>
          !field.system || name === 'documentId' || (name === 'locale' && type.model.localized) ? name : [],
        ),
        usual: columns.flatMap(({ name, isUsual }) => (isUsual ? name : [])),
      };
    },
  }),
  route({
    method: 'POST',
    path: '/tables/files/:uid',
    permission: null,
    audit: 'table.upload',
    async handle({ strapi, ctx, guard, caller, params }) {
      const contentType = findType(strapi, guard, params.uid!, ['create', 'update']).model.uid;
      const { filepath, originalFilename } = fileOf(ctx);
      const stream = createReadStream(filepath);
      const file = { name: originalFilename ?? 'table', stream, userId: caller.user.id, contentType };
      return serviceOf(strapi, 'contents')
        .storePrivate(file)
        .finally(() => stream.destroy());
    },
  }),
  route({
    method: 'POST',
    path: '/tables/import',
    permission: null,
    audit: 'table.import',
    input: importOptions.extend({ file: z.string(), changeSet }),
    handle(request) {
      const { changeSet, ...options } = request.input;
      if (options.dryRun) request.auditAsUnchanged();
      return start(request, options.dryRun ? 'Preview' : 'Import', { changeSet, import: options });
    },
  }),
  route({
    method: 'POST',
    path: '/tables/export',
    permission: null,
    audit: 'table.export',
    input: exportOptions.extend({ changeSet }),
    handle(request) {
      const { changeSet, ...options } = request.input;
      return start(request, 'Export', { changeSet, export: options });
    },
  }),
  route({
    method: 'GET',
    path: '/tables/jobs/:id',
    permission: null,
    async handle(request) {
      await request.strapi.jobs.waitFor((await ownJob(request)).id, { timeout: 1000 });
      const { state, progress, error, output } = await ownJob(request);
      return { isOver: state !== 'waiting' && state !== 'running', progress, error, output };
    },
  }),
  route({
    method: 'POST',
    path: '/tables/jobs/:id/cancel',
    permission: null,
    audit: 'table.cancel',
    handle: async (request) => ({ isCancelled: await request.strapi.jobs.cancel((await ownJob(request)).id) }),
  }),
];
