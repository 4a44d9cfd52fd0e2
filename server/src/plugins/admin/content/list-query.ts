import { errors, z, type Content } from 'mortise-cms/internal';
import { narrowByStatus } from '../../search/lists/by-status.ts';
import { TextFinder } from '../../search/lists/by-text.ts';
import { refined } from '../../search/lists/narrowing.ts';
import { toFilter } from './list-filters.ts';
import type { TypeRequest } from './types.ts';

/** A type with up to this many documents in a locale is read and counted whole. */
const SMALL_TYPE = 10_000;
/** In a larger type, finding each further match may take many rows, so counting them stops sooner. */
const MOST_MATCHES_COUNTED = 1000;
const STATUSES = { draft: 'never-published', modified: 'modified', published: 'unmodified' } as const;

function fromJson(text: unknown): unknown {
  try {
    return JSON.parse(text as string);
  } catch {
    throw new errors.ValidationError('filters must be JSON. Remove them from the address, and choose them again.');
  }
}

const filterSchema = z.object({ path: z.string().max(500), operator: z.string().startsWith('$'), value: z.string() });

export const oneLocale = z.string().regex(/^[\w-]+$/, 'must be one locale');

/** These parts of a list's address say which documents match. */
export const matchSchema = z.object({
  q: z.string().trim().optional(),
  locale: oneLocale.optional(),
  status: z.enum(['draft', 'modified', 'published']).optional(),
  filters: z.preprocess(fromJson, z.array(filterSchema).max(50)).optional(),
  translation: z
    .string()
    .regex(/^(missing|outdated):[\w-]+$/, 'must be like "missing:fr" or "outdated:fr"')
    .optional(),
});

export interface Matching {
  /** These parameters of the document service find the matches. */
  params: Omit<Content.FindParams, 'filters'> & { filters: Content.Filters | undefined };
  /** Counts the matches, and may stop once it is past `atLeast`. */
  count(atLeast: number): Promise<{ total: number; hasMore: boolean }>;
}

async function translationFilter({ strapi, model, guard }: TypeRequest, asked: string): Promise<Content.Filters> {
  const [kind, locale] = asked.split(':');
  if (kind === 'missing') return { locale: { $ne: locale }, $not: { localizations: { locale } } };
  const documentIds: string[] = [];
  for await (const { documentId, outdated } of strapi.content.translations.unfinished(model.uid, {}, guard))
    if (outdated.some((one) => one.locale === locale)) documentIds.push(documentId);
  return { documentId: { $in: documentIds } };
}

export async function matching(request: TypeRequest, input: z.output<typeof matchSchema>): Promise<Matching> {
  const { strapi, model, view, guard, service } = request;
  const { q, locale, translation } = input;
  const status = model.draftAndPublish ? input.status : undefined;
  const scope = { strapi, uid: model.uid, guard, locale };
  const filters = (input.filters ?? []).map((filter) => toFilter(view, filter));
  if (translation && model.localized) filters.push(await translationFilter(request, translation));
  const size = await service.count({ locale, ...refined([], SMALL_TYPE + 1) });
  const finder = q ? await TextFinder.open(scope, q) : undefined;
  const byStatus = status && size > SMALL_TYPE ? await narrowByStatus(scope, status) : undefined;
  const narrowings = [await finder?.narrow('anywhere'), byStatus].filter((narrowing) => narrowing !== undefined);
  const exact = narrowings.map(({ where }) => where);
  const plain = {
    locale,
    filters: filters.length > 0 ? { $and: filters } : undefined,
    _q: finder ? undefined : q,
    publicationFilter: status && !byStatus ? STATUSES[status] : undefined,
  };
  const isAll = !q && !status && filters.length === 0;

  const countUpTo = (conditions: Content.Condition[], most: number): Promise<number> =>
    service.count({ ...plain, ...refined(conditions, most) });

  /** Counts among the sample of the first narrowing that has one, and gives a round number that the total is above. */
  async function quickBound(): Promise<number> {
    const at = narrowings.findIndex(({ sample }) => sample);
    const found = at < 0 ? 0 : await countUpTo(exact.with(at, narrowings[at]!.sample!), MOST_MATCHES_COUNTED + 1);
    return Math.floor((found - 1) / 100) * 100;
  }

  async function count(atLeast: number): ReturnType<Matching['count']> {
    const isSmall = size <= SMALL_TYPE;
    const quick = isSmall ? 0 : await quickBound();
    if (quick >= atLeast) return { total: quick, hasMore: true };
    const bound = Math.max(atLeast, isAll || isSmall ? SMALL_TYPE : MOST_MATCHES_COUNTED);
    const total = isAll && (isSmall || bound === SMALL_TYPE) ? size : await countUpTo(exact, bound + 1);
    return { total: Math.min(total, bound), hasMore: total > bound };
  }
  return { params: { ...plain, ...refined(exact) }, count };
}
