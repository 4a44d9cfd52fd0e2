import {
  contentAction,
  currentChangeSet,
  errors,
  outsideChangeSet,
  suggest,
  z,
  type Core,
  type McpCallContext,
} from 'mortise-cms/internal';
import { HOW_TO_ADD_LOCALE } from '../../shared/locales.ts';
import { managedTypes, slugOf } from '../../shared/content-types.ts';
import { convertBlocks } from '../../shared/markdown/index.ts';
import { bytesOf, resultLimit } from '../../shared/result-size.ts';
import { textByField } from './fetch-text.ts';
import { find } from './find.ts';
import type { Query } from './rank.ts';
import { readableTypes, type ReadableType } from './readable-types.ts';
import { parseId, referenceTo } from './reference.ts';
import type { SearchIndex } from './search-index.ts';
import { titleToken } from './tokens.ts';
import { MOST_TERMS, termsOf } from './words.ts';

const SHORTEST_PREFIX = 3;
/** This much of a result is reserved for everything but its text. */
const FRAME_BYTES = 5000;

const reference = { id: z.string(), title: z.string(), url: z.string() };

const searchInput = z.strictObject({
  query: z.string().max(1000).describe('A few words, all of which must occur. End one with * to match its start.'),
  type: z.string().optional().describe('Only this content type, such as "article".'),
  locale: z.string().optional().describe('Only this locale. Default: all.'),
  limit: z.number().int().min(1).max(50).optional().describe('Default: 10.'),
  page: z.number().int().min(1).optional().describe('From 1.'),
});
const searchOutput = z.object({
  results: z.array(z.object({ ...reference, text: z.string().optional() })),
  note: z.string().optional(),
});
const fetchOutput = z.object({ ...reference, text: z.string(), metadata: z.record(z.string(), z.string()) });

function parseQuery(text: string): Query {
  const terms = termsOf(text);
  if (terms.length === 0) throw new errors.ValidationError('query has no words. To browse, use a list tool.');
  if (terms.length > MOST_TERMS)
    throw new errors.ValidationError(`query has more than ${MOST_TERMS} words. Keep the few that matter most.`);
  if (terms.some((term) => term.kind === 'prefix' && term.text.length < SHORTEST_PREFIX))
    throw new errors.ValidationError(`query needs at least ${SHORTEST_PREFIX} letters before a *.`);
  return { terms, asTitle: titleToken(text) };
}

/** Finds types by uid or any of their names. A type that the caller may not read counts as unknown. */
function findTypes(given: string, types: readonly ReadableType[]): ReadableType[] {
  const plain = (name: string = ''): string => name.toLowerCase().replace(/[\s_-]/g, '');
  const called = types.filter(({ type: { model } }) =>
    [model.uid, slugOf(model.uid), model.schema.info?.singularName, model.schema.info?.pluralName]
      .map(plain)
      .includes(plain(given)),
  );
  if (called.length > 0) return called;
  const names = types.map(({ type: { model } }) => slugOf(model.uid));
  throw new errors.ValidationError(`type is not a content type. ${suggest(given, names)}`);
}

async function findLocale(given: string, strapi: Core.Strapi): Promise<string> {
  const { codes } = await strapi.content.locales();
  const code = codes.find((known) => known.toLowerCase() === given.toLowerCase());
  if (!code)
    throw new errors.ValidationError(
      `locale is not a locale of this site. ${suggest(given, codes)} ${HOW_TO_ADD_LOCALE}`,
    );
  return code;
}

async function search(
  index: SearchIndex,
  args: z.output<typeof searchInput>,
  context: McpCallContext,
): Promise<z.output<typeof searchOutput>> {
  const { strapi, signal } = context;
  const query = parseQuery(args.query);
  const readable = readableTypes(strapi, index, context);
  const types = args.type ? findTypes(args.type, readable) : readable;
  const locale = args.locale && args.locale !== '*' ? await findLocale(args.locale, strapi) : undefined;
  await outsideChangeSet(() => index.catchUp());
  const { limit = 10, page = 1 } = args;
  const set = currentChangeSet()?.id;
  const staged = set ? await strapi.content.changeSets.stagedKeys(set) : [];
  const { best, more } = await find(index.engine, {
    query,
    types,
    locale,
    offset: (page - 1) * limit,
    limit,
    staged,
    signal,
  });
  const found = best.map((one) => ({ ...referenceTo(strapi, one.type.model, one.document), text: one.snippet }));
  // Snippets give way rather than results, so that paging skips nothing.
  const references = found.map(({ text: _text, ...reference }) => reference);
  let room = resultLimit(strapi) - FRAME_BYTES - bytesOf(references);
  const results = found.map((result, at) => ((room -= bytesOf(result.text)) > 0 ? result : references[at]!));
  if (more) return { results, note: `More documents match. Add a word, or ask for "page": ${page + 1}.` };
  if (results.length > 0) return { results };
  return {
    results,
    note: page > 1 ? 'There are no more matches.' : 'No document has every word. Try fewer or other words.',
  };
}

async function fetch(index: SearchIndex, id: string, context: McpCallContext): Promise<z.output<typeof fetchOutput>> {
  const { strapi } = context;
  const { uid, documentId = '', locale } = parseId(id) ?? {};
  const readable = readableTypes(strapi, index, context).find(({ type }) => type.model.uid === uid);
  const populate = readable?.populate.whole;
  const document = await readable?.documents.findOne({ documentId, locale, populate, withState: true });
  if (!readable || !document)
    throw new errors.NotFoundError(
      'No document has this id. Use an id that search gave: "type uid/documentId/locale".',
    );

  const { model } = readable.type;
  await convertBlocks(model, [document]);
  const texts = Object.entries(textByField(model, document));
  let room = resultLimit(strapi) - FRAME_BYTES;
  const smallestFirst = texts.map(([name, text]) => ({ name, bytes: bytesOf(text) })).sort((a, b) => a.bytes - b.bytes);
  const omitted = smallestFirst.filter(({ bytes }) => (room -= bytes + 2) < 0).map(({ name }) => name);
  const parts = texts.filter(([name]) => !omitted.includes(name)).map(([, text]) => text);
  if (omitted.length > 0)
    parts.push(
      `Left out to keep the result small: ${omitted.join(', ')}. Read each alone with get_${slugOf(model.uid)} ${JSON.stringify({ documentId, locale, fields: omitted.slice(0, 1) })}.`,
    );
  const metadata = {
    type: model.uid,
    documentId: document.documentId,
    ...(model.localized && { locale: document.locale as string }),
    ...(document._state && { status: document._state.status }),
    updatedAt: String(document.updatedAt),
    ...(omitted.length > 0 && { omitted: omitted.join(', ') }),
  };
  return { ...referenceTo(strapi, model, document), text: parts.join('\n\n'), metadata };
}

/** Registers the two tools that ChatGPT's connectors look for, with the arguments and results that they expect. */
export function registerTools(strapi: Core.Strapi, index: SearchIndex): void {
  const policies = managedTypes(strapi).map(({ uid }) => ({ action: contentAction('read'), subject: uid }));
  if (policies.length === 0) return;
  const common = {
    domain: 'content',
    kind: 'read',
    replaceable: true,
    searchable: false,
    changeSet: true,
    auth: { policies },
  } as const;
  strapi.ai.mcp.registerTool({
    ...common,
    name: 'search',
    title: 'Search content',
    description:
      'Find documents of any type by the words in them, best first. Drafts are included. Read one with fetch. ' +
      'An id is type/documentId[/locale].',
    inputSchema: searchInput,
    outputSchema: searchOutput,
    handler: (args, context) => search(index, args, context),
  });
  strapi.ai.mcp.registerTool({
    ...common,
    name: 'fetch',
    title: 'Read a search result',
    description: 'Read the whole text of a document that search found.',
    inputSchema: z.object({ id: z.string().max(1000).describe('The id of a search result.') }),
    outputSchema: fetchOutput,
    handler: ({ id }, context) => fetch(index, id, context),
  });
}
