// These tools serve every content type, and take its name as an argument.
import { ai, errors, FILE_UID, suggest, type McpCallContext } from 'mortise-cms/internal';
import { resultWithinLimit } from '../../../shared/result-size.ts';
import { inputSchema, INTEGER, OBJECT } from '../schemas/input.ts';
import { OBJECTS, outputSchema } from '../schemas/output.ts';
import { describeType, summariseType } from '../services/describe.ts';
import { ACTIONS, findTypeByName, permittedTypes, type GuardedType } from '../services/guarded-type.ts';
import { getRevision, listRevisions, planRestore } from '../services/history.ts';
import { authForAnyType, SAFETY_ARGUMENTS, writeToolParts, type ContentTool, type TypeInfo } from './per-type.ts';
import { asksForOneField, fieldByFieldAdvice } from './results.ts';

/** Strapi has none of these tools, so an app may have its own under the same name. */
const COMMON = {
  domain: 'content',
  sharedSchemas: true,
  replaceable: true,
  searchable: false,
  annotations: { openWorldHint: false },
} as const;

const MEDIA_ACCESS = {
  read: { actions: ['read'], scopes: ['*', 'media:write', 'media:read'], mediaTool: 'media_list_deleted' },
  write: { actions: ['update', 'create'], scopes: ['*', 'media:write'], mediaTool: 'media_restore' },
} as const;

/** Files belong to the media domain, and their history must be no way round its scopes or its being turned off. */
export async function typeForHistory(
  call: McpCallContext,
  name: string,
  level: keyof typeof MEDIA_ACCESS,
): Promise<GuardedType> {
  const { actions, scopes, mediaTool } = MEDIA_ACCESS[level];
  const type = findTypeByName(call, name, actions);
  if (type.model.uid !== FILE_UID) return type;
  const hasScope = scopes.some((scope) => call.token?.scopes.includes(scope) ?? true);
  if (hasScope && (await call.listTools()).some((tool) => tool.name === mediaTool)) return type;
  throw new errors.ForbiddenError(`This needs ${level} access to the media tools.`);
}

const describeContentTypeTool = (types: readonly TypeInfo[]): ContentTool => ({
  ...COMMON,
  name: 'describe_content_type',
  title: 'Content: describe a type',
  description:
    "A content type's fields, validation rules and locales, and what you may do with it. Without type, lists the types.",
  kind: 'read',
  auth: authForAnyType(types, ACTIONS),
  resolveInputSchema: () => inputSchema({ required: [], optional: ['type', 'field'] }),
  resolveOutputSchema: () => outputSchema({ types: OBJECTS, fields: OBJECTS }, []),
  createHandler:
    (strapi) =>
    async ({ args: { type, field }, extra }) => {
      if (type === undefined) return ai.mcp.jsonResult({ types: permittedTypes(extra, ACTIONS).map(summariseType) });
      const described = await describeType(findTypeByName(extra, type, ACTIONS));
      if (field === undefined)
        return resultWithinLimit(
          strapi,
          described,
          described.fields,
          () => 'Repeat the call with "field" for each that you need.',
        );
      const names = described.fields.map(({ name }) => name as string);
      if (!names.includes(field))
        throw new errors.ValidationError(`There is no field "${field.slice(0, 100)}". ${suggest(field, names)}`);
      return ai.mcp.jsonResult({ ...described, fields: [described.fields[names.indexOf(field)]] });
    },
});

const listRevisionsTool = (types: readonly TypeInfo[]): ContentTool => ({
  ...COMMON,
  name: 'list_revisions',
  title: 'Content: revisions',
  description:
    'History, newest first: who changed which fields, and through what. A revision holds the state after its change; ' +
    'that of a delete holds what was deleted.',
  kind: 'read',
  changeSet: true,
  auth: authForAnyType(types, ['read']),
  resolveInputSchema: () =>
    inputSchema({
      required: ['type'],
      optional: ['documentId', 'locale', 'action', 'before', 'pageSize', 'revisionId', 'fields', 'richText'],
      shown: {
        documentId: { description: 'Leave out for all documents of the type' },
        revisionId: { description: 'Return the document as it was in this revision' },
      },
    }),
  resolveOutputSchema: () => outputSchema({ results: OBJECTS, nextBefore: INTEGER, data: OBJECT }, ['results']),
  createHandler:
    (strapi) =>
    async ({ args, extra }) => {
      const type = await typeForHistory(extra, args.type!, 'read');
      if (args.revisionId === undefined) {
        const page = await listRevisions(type, args);
        return resultWithinLimit(strapi, page, page.results, () => 'Repeat the call with a smaller pageSize.');
      }
      const reply = await getRevision(type, args);
      if (asksForOneField(args)) return ai.mcp.jsonResult(reply);
      return resultWithinLimit(strapi, reply, [reply.data!], (fields) =>
        fieldByFieldAdvice('list_revisions with this type and revisionId,', fields, args),
      );
    },
});

const restoreRevisionTool = (types: readonly TypeInfo[]): ContentTool => ({
  ...COMMON,
  title: 'Content: restore a revision',
  description:
    'Make a revision the current draft, or bring back a deleted document. To undo a change, restore its previousId. ' +
    'On a type without drafts it is live at once.',
  action: 'restore',
  kind: 'write',
  // The media library has no drafts, so this holds for every app.
  liveWrite: true,
  changeSet: true,
  auth: authForAnyType(types, ['update', 'create']),
  resolveInputSchema: () =>
    inputSchema({ required: ['type', 'revisionId'], optional: ['documentId', ...SAFETY_ARGUMENTS] }),
  ...writeToolParts({
    name: 'restore_revision',
    plan: async (args, call) => planRestore(await typeForHistory(call, args.type!, 'write'), args),
  }),
});

export const crossTypeTools = (types: readonly TypeInfo[]): ContentTool[] =>
  [describeContentTypeTool, listRevisionsTool, restoreRevisionTool].map((tool) => tool(types));
