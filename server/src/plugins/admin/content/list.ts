import { errors, storageOf, z, type Content } from 'mortise-cms/internal';
import { titleField } from '../names.ts';
import type { DocumentList, ListField, ListFilter } from '../shapes/content.ts';
import { linkFields, linkTo } from './links.ts';
import type { TypeRequest } from './types.ts';

const PAGE_SIZE = 25;
const MOST_COLUMNS = 3;
const LONGEST_CELL = 100;
const NO_COLUMN = ['text', 'richtext', 'uid'];
const STATUSES = { draft: 'never-published', modified: 'modified', published: 'unmodified' } as const;

function fromJson(text: unknown): unknown {
  try {
    return JSON.parse(text as string);
  } catch {
    throw new errors.ValidationError('filters must be JSON. Remove them from the address, and choose them again.');
  }
}

const filterSchema = z.object({ path: z.string().max(500), operator: z.string().startsWith('$'), value: z.string() });

const searchSchema = z.object({ q: z.string().optional(), locale: z.string().optional() });

export const listSchema = searchSchema.extend({
  status: z.enum(['draft', 'modified', 'published']).optional(),
  sort: z.string().default('updatedAt:desc'),
  page: z.coerce.number().int().min(1).default(1),
  filters: z.preprocess(fromJson, z.array(filterSchema).max(50)).optional(),
});

const toFilter = ({ path, operator, value }: ListFilter): Content.Filters =>
  path.split('.').reduceRight<Content.Filters>((inner, name) => ({ [name]: inner }), { [operator]: value });

/** A list can be filtered by scalars, also inside components, and by the titles of linked documents. */
function filterable(view: Content.View): ListField[] {
  return view.visibleFields().flatMap((field): ListField[] => {
    const path = view.pathTo(field.name);
    if (field.kind === 'scalar') {
      const isUseful = !field.system || ['createdAt', 'updatedAt', 'documentId'].includes(field.name);
      return isUseful && storageOf(field) !== 'json' ? [{ path, type: field.type, enum: field.attribute.enum }] : [];
    }
    if (field.kind === 'component') return field.zone ? [] : filterable(view.inside(field, field.components[0]!));
    if (field.kind !== 'relation') return [];
    const title = titleField(view.across(field));
    return [{ path: `${path}.${title === 'id' ? 'documentId' : title}`, type: 'string' }];
  });
}

const cellOf = (value: unknown): unknown => (typeof value === 'string' ? value.slice(0, LONGEST_CELL) : value);

export async function listDocuments(request: TypeRequest, input: z.output<typeof listSchema>): Promise<DocumentList> {
  const { view, service } = request;
  const { q, locale, status, sort, page, filters } = input;
  const title = titleField(view);
  const fields = filterable(view);
  const columns = fields
    .filter(({ path, type }) => path !== title && view.find(path)?.system === false && !NO_COLUMN.includes(type))
    .slice(0, MOST_COLUMNS);
  const matching = {
    filters: filters?.map(toFilter),
    _q: q?.trim(),
    publicationFilter: status && STATUSES[status],
    locale,
  };
  const shown = [...linkFields(view), 'updatedAt', ...columns.map(({ path }) => path)];
  const results = await service.findMany({
    ...matching,
    fields: shown,
    sort,
    start: (page - 1) * PAGE_SIZE,
    limit: PAGE_SIZE,
    withState: true,
  });
  // A search that finds little has read the whole table, and counting would read it again.
  const total = page === 1 && results.length < PAGE_SIZE ? results.length : await service.count(matching);
  const rows = results.map((document) => ({
    ...linkTo(view, document),
    id: document.id,
    status: document._state!.status,
    updatedAt: document.updatedAt as string,
    cells: Object.fromEntries(columns.map(({ path }) => [path, cellOf(document[path])])),
  }));
  return { titleField: title, columns, filterable: fields, rows, total, pageCount: Math.ceil(total / PAGE_SIZE) };
}
