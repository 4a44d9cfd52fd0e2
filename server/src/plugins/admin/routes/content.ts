import { errors, hashPasswordsFirst, z, type Content } from 'mortise-cms/internal';
import { withMemberRules } from '../../../shared/members.ts';
import { runOnce, type WriteRecord } from '../../content-manager/services/idempotency.ts';
import { suggestLinks, suggestSchema } from '../content/links.ts';
import { oneLocale } from '../content/list-query.ts';
import { addressOf, assertLocaleIsNew, documentNotFound, openDocument } from '../content/open.ts';
import { sharedChanges, sharedSchema } from '../content/shared-fields.ts';
import { assertReadableType, listTypes, typeRoute, type TypeRequest } from '../content/types.ts';
import { describeUnpublishedLinks } from '../content/unpublished-links.ts';
import { route } from '../route.ts';
import type { OpenDocument } from '../shapes/content.ts';
import { listRoutes } from './lists.ts';

export const DOCUMENT = '/content/:uid/documents/:documentId';

export const inLocale = z.object({ locale: oneLocale.nullish() });
const atVersion = inLocale.extend({ expectedVersion: z.int() });

const saveSchema = inLocale.extend({
  /** It is null when the admin means to write the first version in this locale. */
  expectedVersion: z.int().nullable(),
  data: z.record(z.string(), z.unknown()),
  publish: z.boolean().optional(),
  /** Of the attempts that share a key, only the first to arrive is written. The reply gives its number. */
  attempt: z.object({ key: z.string().max(100), number: z.int() }).optional(),
});

async function save(request: TypeRequest<z.output<typeof saveSchema>>): Promise<Content.Document> {
  const { strapi, model, guard, service, input } = request;
  const { expectedVersion, publish } = input;
  const { documentId, locale } = await addressOf(request);
  const data = await withMemberRules(strapi, { uid: model.uid, guard, documentId, data: input.data });
  const status: Content.Status | undefined = publish ? 'published' : undefined;
  const params = { data, locale, status, generateSlugs: true, fields: 'id', withState: true };
  if (!documentId) {
    if (expectedVersion !== null) throw documentNotFound();
    return service.create(params);
  }
  if (expectedVersion === null) await assertLocaleIsNew(request, { documentId, locale });
  const updated = await service.update({ ...params, documentId, expectedVersion: expectedVersion ?? undefined });
  if (!updated) throw documentNotFound();
  return updated;
}

interface Saved {
  written: Pick<Content.Document, 'documentId' | '_state'>;
  attempt: number;
}

async function saveOnce(request: TypeRequest<z.output<typeof saveSchema>>): Promise<Saved> {
  const { strapi, model, caller, input } = request;
  if (!input.attempt) return { written: await save(request), attempt: 0 };
  const { key, number: attempt } = input.attempt;
  async function write(): Promise<{ reply: Saved; record: WriteRecord }> {
    const written = await save(request);
    const record = { uid: model.uid, documentId: written.documentId, locale: undefined, shows: undefined, attempt };
    return { reply: { written, attempt }, record };
  }
  const call = { owner: `user ${caller.user.id}`, tool: 'panel', key, args: [model.uid] };
  return runOnce(strapi.db, call, write, async (record) => ({
    written: { documentId: record.documentId },
    attempt: (record as WriteRecord & Pick<Saved, 'attempt'>).attempt,
  }));
}

async function openWritten(
  request: TypeRequest<{ locale?: string | null }>,
  written: Saved['written'],
): Promise<OpenDocument> {
  const { locale } = await addressOf(request);
  const opened = await openDocument(request, { documentId: written.documentId, locale });
  return { ...opened, unpublishedLinks: await describeUnpublishedLinks(request, written) };
}

const ADMIN_TYPES = ['admin::user', 'admin::role'];

const ACTIONS = { publish: 'publish', unpublish: 'unpublish', discard: 'discardDraft', delete: 'delete' } as const;

const actionRoutes = (Object.keys(ACTIONS) as (keyof typeof ACTIONS)[]).map((name) =>
  typeRoute({
    method: 'POST',
    path: `${DOCUMENT}/${name}`,
    audit: `content.${name}`,
    input: atVersion,
    async handle(request) {
      const { documentId, locale } = await addressOf(request);
      const method = ACTIONS[name];
      const params = {
        locale,
        expectedVersion: request.input.expectedVersion,
        fields: 'id',
        withState: method === 'publish',
      };
      const done = documentId && (await request.service[method]({ documentId, ...params }));
      if (!done || done.entries.length === 0)
        throw new errors.NotFoundError(`There is nothing to ${name}. Someone may have been quicker: reload the page.`);
      return method === 'delete' ? undefined : openWritten(request, { ...done.entries[0]!, documentId });
    },
  }),
);

export const contentRoutes = [
  route({ method: 'GET', path: '/content', permission: null, handle: listTypes }),
  ...listRoutes,
  route({
    method: 'GET',
    path: '/content/:uid/links',
    permission: null,
    input: suggestSchema,
    handle(request) {
      assertReadableType(request, request.params.uid!, ADMIN_TYPES);
      return suggestLinks(request, request.params.uid!);
    },
  }),
  typeRoute({
    method: 'GET',
    path: DOCUMENT,
    input: inLocale,
    async handle(request) {
      return openDocument(request, await addressOf(request));
    },
  }),
  typeRoute({
    method: 'PUT',
    path: DOCUMENT,
    audit: 'content.save',
    // The data is not audited, because any field may be a password. The revision has the values.
    unrecorded: ['data', 'attempt'],
    input: saveSchema,
    async handle(request) {
      request.addAuditDetail({ fields: Object.keys(request.input.data) });
      const { strapi, model } = request;
      const { written, attempt } = await hashPasswordsFirst(model, request.input.data, () =>
        model.kind === 'singleType'
          ? strapi.content.writeSingle(model.uid, () => saveOnce(request))
          : strapi.db.transaction(() => saveOnce(request), { short: true }),
      );
      return { ...(await openWritten(request, written)), attempt };
    },
  }),
  typeRoute({
    method: 'GET',
    path: `${DOCUMENT}/shared`,
    input: sharedSchema,
    handle: async (request) => sharedChanges(request, await addressOf(request)),
  }),
  ...actionRoutes,
];
