// These tools do one editorial job across all content types.
import { ai, errors, FILE_UID, type Content, type McpCallContext } from 'mortise-cms/internal';
import { inputSchema, TEXT, type Args, type ArgumentList } from '../schemas/input.ts';
import { OBJECTS, outputSchema } from '../schemas/output.ts';
import { findTypeByName } from '../services/guarded-type.ts';
import { findBrokenLinks, findLinksTo } from '../services/links.ts';
import { listChanges } from '../services/recent-changes.ts';
import { findText, replaceText } from '../services/replace/everywhere.ts';
import { typesToSearch } from '../services/site-pages.ts';
import { listTranslations } from '../services/translations.ts';
import { typeForHistory } from './cross-type.ts';
import { authForAnyType, type ContentTool, type TypeInfo } from './per-type.ts';

interface Spec extends ArgumentList, Pick<ContentTool, 'name' | 'description' | 'meta'> {
  /** Without it, the tool only reads. */
  writes?: boolean;
  run(call: McpCallContext, args: Args): Promise<object>;
}

const PAGING = ['cursor', 'pageSize'] as const;
const MATCHING = ['type', 'locale', 'ignoreCase', 'insideWords'] as const;
const SHOWN = { pageSize: { description: 'Default 50, max 100' } };
const ONLY = { type: { description: 'Only this type' }, locale: { description: 'Only this locale' } };

async function confirmTranslations(call: McpCallContext, args: Args): Promise<object> {
  const type = findTypeByName(call, args.type!, ['update']);
  const documentId = await type.documentId(args);
  const locale = (await type.locale(['update'], args.locale)) ?? args.locale!;
  await call.strapi.content.translations.confirm(type.model.uid, { documentId, locale }, type.guard);
  return { documentId, locale, note: 'It counts as up to date until its source changes again.' };
}

async function changesOfPeriod(call: McpCallContext, args: Args): Promise<object> {
  if (args.type !== undefined) return listChanges(call, [await typeForHistory(call, args.type, 'read')], args);
  // A caller who may not see the history of files gets that of the rest.
  const files = await typeForHistory(call, FILE_UID, 'read').then(
    (type) => [type],
    () => [],
  );
  return listChanges(call, [...new Set([...typesToSearch(call, undefined), ...files])], args);
}

/** The most useful tools come first, since the later ones are the first to give way in a long list. */
const SPECS: Spec[] = [
  {
    name: 'find_links',
    description:
      'Where a document (type, documentId) or a file (fileId) is used: each link to it, with its path, also in rich text. ' +
      'With broken: links to deleted or unpublished documents and missing files, but not other URLs.',
    required: [],
    optional: ['type', 'documentId', 'fileId', 'broken', 'locale', ...PAGING],
    async run(call, args) {
      if (args.broken) return findBrokenLinks(call, args);
      const name = args.fileId === undefined ? args.type : FILE_UID;
      if (name === undefined)
        throw new errors.ValidationError('Give "type" and "documentId", or "fileId", or "broken": true.');
      return findLinksTo(call, await typeForHistory(call, name, 'read'), args);
    },
  },
  {
    name: 'find_text',
    description:
      'Each match of an exact phrase in all drafts, also across marks. A preview of replace_text, which leaves those "skipped".',
    required: ['find'],
    optional: ['replace', ...MATCHING, 'except', ...PAGING],
    shown: { ...ONLY, except: false },
    run: findText,
  },
  {
    name: 'replace_text',
    description:
      'Rename a phrase everywhere, in a change set: the given one or a new one. Spares URLs, slugs and code. Large work gives a jobId.',
    writes: true,
    meta: { startsJobs: true },
    required: ['find', 'replace'],
    optional: [...MATCHING, 'except'],
    shown: ONLY,
    run: replaceText,
  },
  {
    name: 'list_changes',
    description: 'What changed in a period, across types: totals, and each document with who changed it, newest first.',
    required: [],
    optional: ['since', 'until', 'type', ...PAGING],
    shown: ONLY,
    run: changesOfPeriod,
  },
  {
    name: 'list_translations',
    description:
      "Missing translations, and outdated ones with their source's change. Update those fields, or confirm_translation.",
    required: [],
    optional: ['type', 'locale', 'state', ...PAGING],
    shown: ONLY,
    run: listTranslations,
  },
  {
    name: 'confirm_translation',
    description: 'Mark an outdated translation as still right.',
    writes: true,
    required: ['type', 'locale'],
    optional: ['documentId'],
    run: confirmTranslations,
  },
];

function toDefinition(types: readonly TypeInfo[], spec: Spec): ContentTool {
  const { name, description, meta, writes, required, optional } = spec;
  const action: Content.Action = writes ? 'update' : 'read';
  const effects = writes ? ({ kind: 'write', transactional: true } as const) : ({ kind: 'read' } as const);
  return {
    ...effects,
    name,
    description,
    meta,
    domain: 'content',
    sharedSchemas: true,
    replaceable: true,
    changeSet: true,
    annotations: { openWorldHint: false, ...(writes && { destructiveHint: false }) },
    auth: authForAnyType(types, [action]),
    resolveInputSchema: () => inputSchema({ required, optional, shown: { ...SHOWN, ...spec.shown } }),
    resolveOutputSchema: () =>
      outputSchema(writes ? { note: TEXT } : { results: OBJECTS, nextCursor: TEXT }, writes ? [] : ['results']),
    createHandler:
      () =>
      async ({ args, extra }) =>
        ai.mcp.jsonResult(await spec.run(extra, args)),
  };
}

export function siteWideTools(types: readonly TypeInfo[]): ContentTool[] {
  const localized = types.filter(({ isLocalized }) => isLocalized);
  return SPECS.flatMap((spec) => {
    const served = spec.name.includes('translation') ? localized : types;
    return served.length > 0 ? toDefinition(served, spec) : [];
  });
}
