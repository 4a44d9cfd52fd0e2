import { errors, FILE_UID, remember, type Content, type McpCallContext } from 'mortise-cms/internal';
import { slugOf } from '../../../shared/content-types.ts';
import type { GuardedType } from './guarded-type.ts';
import { sitePage, typesToSearch, type DocumentRows, type PageArgs, type SitePage } from './site-pages.ts';

const LONGEST_URL = 500;

export interface LinkArgs extends PageArgs {
  documentId?: string;
  fileId?: number;
  locale?: string;
}

/** Makes one row of a link that the draft and the published version have at the same place. */
async function* asRows(
  documents: AsyncIterable<(Content.LinkPlace & Partial<Content.BrokenLink>)[]>,
): AsyncGenerator<DocumentRows> {
  for await (const places of documents) {
    const rows = new Map<string, DocumentRows['rows'][number] & { in: string[] }>();
    for (const { locale, status, path, url, problem, target } of places) {
      const named = target && {
        type: slugOf(target.type),
        documentId: target.documentId,
        locale: target.locale ?? undefined,
      };
      const row = { locale, path, url: url?.slice(0, LONGEST_URL), problem, target: named };
      const kept = remember(rows, JSON.stringify(row), () => ({ ...row, in: [] }));
      kept.in = [...new Set([...kept.in, status])].sort();
    }
    yield { documentId: places[0]!.documentId, rows: [...rows.values()] };
  }
}

export const findBrokenLinks = (call: McpCallContext, args: PageArgs & { type?: string }): Promise<SitePage> =>
  sitePage(call, typesToSearch(call, args.type), args, ({ model, guard }, options) =>
    asRows(call.strapi.content.brokenLinks(model.uid, options, guard)),
  );

export async function findLinksTo(call: McpCallContext, type: GuardedType, args: LinkArgs): Promise<SitePage> {
  const locale = args.locale && args.locale !== '*' ? await type.locale(['read'], args.locale) : undefined;
  const isFile = type.model.uid === FILE_UID;
  if (!type.isSingle && (args.documentId ?? args.fileId) === undefined)
    throw new errors.ValidationError(`Give the ${isFile ? 'fileId' : 'documentId'} of what you ask about.`);
  const filters = args.fileId === undefined ? { documentId: await type.documentId(args) } : { id: args.fileId };
  const found = await type.documents.findFirst({ filters, locale: locale ?? '*', fields: ['id'] });
  if (!found)
    throw isFile
      ? new errors.NotFoundError('There is no such file.')
      : type.notFound({ documentId: args.documentId, locale });
  const target = { uid: type.model.uid, documentId: found.documentId, locale };
  return sitePage(call, typesToSearch(call, undefined), args, ({ model, guard }, options) =>
    asRows(call.strapi.content.linksTo(model.uid, target, options, guard)),
  );
}
