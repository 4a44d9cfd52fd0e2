import { isRecord, remember, z, type Content, type McpCustomSchema, type McpJsonSchema } from 'mortise-cms/internal';
import { parseIfJson } from '../services/edits/normalize.ts';

const MOST_EDITS = 1000;
const PATCH_OPS = ['add', 'remove', 'replace', 'move', 'copy', 'test'] as const;
const PUBLICATION_FILTERS = ['modified', 'unmodified', 'never-published'] as const;
const CHANGE_ACTIONS = ['create', 'update', 'delete', 'publish', 'unpublish', 'discard', 'restore'] as const;

export const TEXT = { type: 'string' } as const;
export const INTEGER = { type: 'integer' } as const;
export const OBJECT = { type: 'object' } as const;
const BOOLEAN = { type: 'boolean' } as const;
export const TEXTS = { type: 'array', items: TEXT } as const;

const object = z.custom<Content.Values>(isRecord, 'Expected an object');
const names = z.union([z.string(), z.array(z.string())]);
const integerFrom = (least: number): z.ZodCoercedNumber => z.coerce.number().int().min(least);
const listOf = (properties: object, required: string[]): McpJsonSchema => ({
  type: 'array',
  items: { type: 'object', properties, required },
});

type Argument<Check> = { check: Check; shown: McpJsonSchema };

function argument<Check extends z.ZodType>(check: Check, shown: McpJsonSchema, description: string): Argument<Check> {
  return { check, shown: { ...shown, description } };
}

const choice = <const Values extends readonly string[]>(
  values: Values,
  description: string,
): Argument<z.ZodType<Values[number]>> => argument(z.enum(values), { ...TEXT, enum: values }, description);

/** Every word here is sent once for each tool that has the argument. A tool accepts more spellings than it shows. */
const ARGUMENTS = {
  type: argument(z.string(), TEXT, 'Content type, as in tool names'),
  field: argument(z.string(), TEXT, 'Describe only this field'),
  documentId: argument(
    z.string().regex(/^\P{Cc}*$/u, 'must not hold NUL or another control character'),
    TEXT,
    'Document id',
  ),
  locale: argument(z.string(), TEXT, 'Locale code'),
  locales: argument(names, TEXTS, 'Several at once; ["*"] for all'),
  status: choice(['draft', 'published'], 'Default: draft'),
  publicationFilter: choice(PUBLICATION_FILTERS, 'Draft against live'),
  filters: argument(object, OBJECT, 'E.g. {"field":{"$gt":1},"relation":{"field":"x"},"$or":[…]}'),
  sort: argument(
    z.union([z.string(), object, z.array(z.union([z.string(), object]))]),
    TEXT,
    'E.g. "field:desc,other:asc"',
  ),
  page: argument(integerFrom(1), INTEGER, 'From 1'),
  pageSize: argument(integerFrom(1).max(100), INTEGER, 'Default 25, max 100'),
  fields: argument(names, TEXTS, 'Return only these fields'),
  populate: argument(z.union([names, object]), OBJECT, 'Expand relations: {"relation":{"fields":["field"]}}'),
  richText: choice(['blocks', 'markdown'], 'Form of rich text in the reply'),
  data: argument(object, OBJECT, 'Field values'),
  clear: argument(names, TEXTS, 'Fields to erase; dots reach inside'),
  patch: argument(
    z
      .array(
        z.strictObject({
          op: z.enum(PATCH_OPS),
          path: z.string(),
          from: z.string().nullish(),
          value: z.unknown().optional(),
        }),
      )
      .max(MOST_EDITS),
    listOf({ op: { ...TEXT, enum: PATCH_OPS }, path: TEXT, from: TEXT, value: { description: 'Any JSON' } }, [
      'op',
      'path',
    ]),
    'JSON Patch; "/list/-" appends',
  ),
  replaceText: argument(
    z
      .array(
        z.strictObject({ path: z.string(), find: z.string().min(1), replace: z.string(), all: z.boolean().nullish() }),
      )
      .max(MOST_EDITS),
    listOf({ path: TEXT, find: TEXT, replace: TEXT, all: BOOLEAN }, ['path', 'find', 'replace']),
    'Edit text at "/field"; find must match once unless all',
  ),
  discardDraft: argument(z.boolean(), BOOLEAN, 'Also reset the draft to what was live'),
  at: argument(z.string(), TEXT, 'Schedule for this ISO time'),
  timeZone: argument(z.string(), TEXT, 'E.g. Europe/Paris'),
  revisionId: argument(integerFrom(1), INTEGER, 'From list_revisions'),
  action: choice(CHANGE_ACTIONS, '"delete" finds deleted documents'),
  before: argument(integerFrom(1), INTEGER, 'nextBefore of the last page'),
  cursor: argument(z.string().max(400), TEXT, 'nextCursor of the last page'),
  fileId: argument(integerFrom(1), INTEGER, 'Id in the media library'),
  broken: argument(z.boolean(), BOOLEAN, 'List broken links instead'),
  find: argument(z.string().max(1000), TEXT, 'Plain text, without Markdown'),
  replace: argument(z.string().max(1000), TEXT, 'The new text'),
  ignoreCase: argument(z.boolean(), BOOLEAN, 'Default false'),
  insideWords: argument(z.boolean(), BOOLEAN, 'Default false'),
  except: argument(z.array(z.string()).max(10_000), TEXTS, 'Leave out "documentId" or "documentId:path"'),
  state: choice(['missing', 'outdated'], 'Default: both'),
  since: argument(z.string(), TEXT, 'ISO date or time. Default: 7 days ago'),
  until: argument(z.string(), TEXT, 'Default: now'),
  expectedVersion: argument(integerFrom(0), INTEGER, 'meta.version you read'),
  idempotencyKey: argument(z.string().max(255), TEXT, 'Makes retries safe'),
  dryRun: argument(z.boolean(), BOOLEAN, 'Preview only'),
};

export type ArgumentName = keyof typeof ARGUMENTS;
export type Args = { [Name in ArgumentName]?: z.output<(typeof ARGUMENTS)[Name]['check']> };

export interface ArgumentList {
  required: readonly ArgumentName[];
  optional: readonly ArgumentName[];
  /** This overrides how arguments are shown. False hides one that is accepted but means nothing for this type. */
  shown?: { [Name in ArgumentName]?: McpJsonSchema | false };
}

const validators = new Map<string, z.ZodType<Args>>();

function validatorOf({ required, optional }: ArgumentList): z.ZodType<Args> {
  return remember(validators, `${required.join()} ${optional.join()}`, () =>
    z.strictObject({
      ...Object.fromEntries(required.map((name) => [name, ARGUMENTS[name].check])),
      ...Object.fromEntries(optional.map((name) => [name, ARGUMENTS[name].check.optional()])),
    }),
  );
}

/** Models fill the arguments that they do not use with null or "". Replacing with "" removes a phrase. */
function dropUnused(given: Content.Values): Content.Values {
  const used = Object.entries(given).filter(([name, value]) => value !== null && (value !== '' || name === 'replace'));
  return Object.fromEntries(used.map(([name, value]) => [name, name === 'sort' ? parseIfJson(value) : value]));
}

export function inputSchema(list: ArgumentList): McpCustomSchema<Args> {
  const { required, optional, shown = {} } = list;
  const properties = [...required, ...optional]
    .filter((name) => shown[name] !== false)
    .map((name) => [name, { ...ARGUMENTS[name].shown, ...shown[name] }]);
  let validator: z.ZodType<Args> | undefined;
  return {
    jsonSchema: {
      type: 'object',
      properties: Object.fromEntries(properties),
      ...(required.length > 0 && { required }),
    },
    parse: (given) => (validator ??= validatorOf(list)).parse(dropUnused(given)),
  };
}
