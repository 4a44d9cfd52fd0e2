// Each content type gets these tools, such as `update_article`.
import {
  ai,
  contentAction,
  hashPasswordsFirst,
  type Content,
  type ContentTypeSchema,
  type Core,
  type McpCallContext,
  type McpCapabilityAuth,
  type McpCustomSchema,
  type McpEffects,
  type McpHandlerContext,
  type McpJsonSchema,
  type McpToolDefinition,
} from 'mortise-cms/internal';
import { slugOf } from '../../../shared/content-types.ts';
import { dataSchema } from '../schemas/data.ts';
import { inputSchema, type Args, type ArgumentList, type ArgumentName } from '../schemas/input.ts';
import { getOutput, listOutput, WRITE_OUTPUT } from '../schemas/output.ts';
import { guardedType, type GuardedType } from '../services/guarded-type.ts';
import { getDocument, listDocuments } from '../services/reads.ts';
import { usableFields, type UsableField } from '../services/usable-fields.ts';
import {
  planCreate,
  planDelete,
  planDiscard,
  planPublish,
  planSingleWrite,
  planUnpublish,
  planUpdate,
  type PlannedWrite,
} from '../services/writes.ts';
import { asksForOneField, documentResult, listResult, type Result } from './results.ts';
import { handleWrite, previewWrite, type WriteTool } from './write-handler.ts';

export type ContentTool = McpToolDefinition<McpCustomSchema<Args>, McpCustomSchema<object>>;

/** This much is known of a type during register, before its schema is final. */
export interface TypeInfo {
  uid: string;
  slug: string;
  isSingle: boolean;
  hasDrafts: boolean;
  isLocalized: boolean;
}

interface CommonSpec extends McpEffects, Pick<ContentTool, 'name' | 'description' | 'permissionsFor'> {
  action: string;
  /** The caller needs any one of these. */
  permissions: Content.Action[];
  /** A single type has no use for `documentId`, so it is dropped there. */
  required: readonly ArgumentName[];
  optional: readonly ArgumentName[];
}

interface ReadSpec {
  output: (type: GuardedType) => McpCustomSchema<object>;
  read: (type: GuardedType, args: Args, call: McpCallContext) => Promise<Result>;
}

interface WriteSpec {
  plan: (type: GuardedType, args: Args) => Promise<PlannedWrite>;
}

type ToolSpec = CommonSpec & (ReadSpec | WriteSpec);

/** Every tool that changes an existing document takes these. */
export const SAFETY_ARGUMENTS: readonly ArgumentName[] = ['expectedVersion', 'idempotencyKey', 'dryRun'];

const listTool = ({ slug }: TypeInfo): ToolSpec => ({
  name: `list_${slug}`,
  description: `Find ${slug} documents, a page at a time.`,
  action: 'list',
  kind: 'read',
  permissions: ['read'],
  required: [],
  optional: ['status', 'publicationFilter', 'filters', 'sort', 'page', 'pageSize', 'fields', 'populate', 'richText'],
  output: listOutput,
  read: async (type, args) => listResult(type, await listDocuments(type, args), args),
});

const getTool = ({ uid, slug, isSingle }: TypeInfo): ToolSpec => ({
  name: `get_${slug}`,
  description: `Read ${isSingle ? 'the' : 'one'} ${slug}, with its version.`,
  action: 'get',
  kind: 'read',
  permissions: ['read'],
  required: ['documentId'],
  optional: ['status', 'fields', 'populate', 'richText'],
  output: getOutput,
  async read(type, args, call) {
    const reply = await getDocument(type, args);
    const { documentId, locale } = reply.data as { documentId?: string; locale?: string | null };
    if (documentId) call.recordDocument({ uid, documentId, locale: locale ?? undefined });
    return asksForOneField(args) ? ai.mcp.jsonResult(reply) : documentResult(type, reply, args);
  },
});

const createTool = ({ slug, hasDrafts }: TypeInfo): ToolSpec => ({
  name: `create_${slug}`,
  description: `Create one ${slug}${hasDrafts ? ' as a draft, which may be incomplete' : '. It is live at once'}.`,
  action: 'create',
  kind: 'write',
  liveWrite: !hasDrafts,
  annotations: { destructiveHint: false },
  permissions: ['create'],
  required: ['data'],
  optional: ['fields', 'richText', 'idempotencyKey', 'dryRun'],
  plan: planCreate,
});

const EDIT_ARGUMENTS: ArgumentName[] = [
  'data',
  'clear',
  'patch',
  'replaceText',
  'fields',
  'richText',
  ...SAFETY_ARGUMENTS,
];
const EDIT_RULES =
  'Only what you name changes; null and "" are ignored. A list replaces the list; items with an id are merged.';

const updateTool = ({ slug, hasDrafts }: TypeInfo): ToolSpec => ({
  name: `update_${slug}`,
  description: `Edit one ${slug}${hasDrafts ? ' draft' : ', live at once'}. ${EDIT_RULES}`,
  action: 'update',
  kind: 'write',
  liveWrite: !hasDrafts,
  permissions: ['update'],
  required: ['documentId'],
  optional: EDIT_ARGUMENTS,
  plan: planUpdate,
});

const writeTool = ({ slug, hasDrafts }: TypeInfo): ToolSpec => ({
  name: `write_${slug}`,
  description: `Create or edit the ${slug}${hasDrafts ? ' draft' : ', live at once'}. ${EDIT_RULES}`,
  // An approval rule for updates must cover it.
  action: 'update',
  kind: 'write',
  liveWrite: !hasDrafts,
  permissions: ['create', 'update'],
  required: [],
  optional: EDIT_ARGUMENTS,
  plan: planSingleWrite,
});

const deleteTool = ({ slug, isSingle }: TypeInfo): ToolSpec => ({
  name: `delete_${slug}`,
  description: `Delete ${isSingle ? 'the' : 'one'} ${slug}, also from the live site.`,
  action: 'delete',
  kind: 'write',
  liveWrite: true,
  permissions: ['delete'],
  required: ['documentId'],
  optional: SAFETY_ARGUMENTS,
  plan: planDelete,
});

const publishTool = ({ slug }: TypeInfo): ToolSpec => ({
  name: `publish_${slug}`,
  description: `Validate the ${slug} draft and make it live.`,
  action: 'publish',
  kind: 'publish',
  permissions: ['publish'],
  required: ['documentId'],
  optional: ['locales', 'at', 'timeZone', ...SAFETY_ARGUMENTS],
  plan: planPublish,
});

const unpublishTool = ({ uid, slug }: TypeInfo): ToolSpec => ({
  name: `unpublish_${slug}`,
  description: `Take the ${slug} off the live site. Its draft stays.`,
  action: 'unpublish',
  kind: 'publish',
  permissions: ['publish'],
  permissionsFor: ({ discardDraft }) => (discardDraft ? [{ action: contentAction('update'), subject: uid }] : []),
  required: ['documentId'],
  optional: ['discardDraft', 'at', 'timeZone', ...SAFETY_ARGUMENTS],
  plan: planUnpublish,
});

const discardDraftTool = ({ slug }: TypeInfo): ToolSpec => ({
  name: `discard_${slug}_draft`,
  description: `Reset the ${slug} draft to what is live.`,
  action: 'discard',
  kind: 'write',
  annotations: { destructiveHint: true },
  permissions: ['update'],
  required: ['documentId'],
  optional: SAFETY_ARGUMENTS,
  plan: planDiscard,
});

export function perTypeTools(strapi: Core.Strapi, info: TypeInfo): ContentTool[] {
  const tools = info.isSingle
    ? [getTool, writeTool, deleteTool]
    : [listTool, getTool, createTool, updateTool, deleteTool];
  if (info.hasDrafts) tools.push(publishTool, unpublishTool, discardDraftTool);
  return tools.map((tool) => toDefinition(strapi, info, tool(info)));
}

export const typeInfoOf = ({ uid, kind, options, pluginOptions }: ContentTypeSchema): TypeInfo => ({
  uid,
  slug: slugOf(uid),
  isSingle: kind === 'singleType',
  hasDrafts: options.draftAndPublish === true,
  isLocalized: pluginOptions?.i18n?.localized === true,
});

const showsBlocks = ({ field, readable, components }: UsableField): boolean =>
  readable && (field.attribute.type === 'blocks' || components.some(({ fields }) => fields.some(showsBlocks)));

async function localeSchema(type: GuardedType, permissions: Content.Action[]): Promise<McpJsonSchema | false> {
  if (!type.model.localized) return false;
  const codes = await type.locales(permissions);
  const { default: usual } = await type.strapi.content.locales();
  return {
    ...(codes.length > 0 && { enum: codes }),
    ...(codes.includes(usual) && { description: `Default: ${usual}` }),
  };
}

async function argumentsOf(type: GuardedType, tool: ToolSpec): Promise<ArgumentList> {
  const required = tool.required.filter((name) => name !== 'documentId' || !type.isSingle);
  const optional: ArgumentName[] = ['locale', ...tool.optional];
  const readable = usableFields(type, []);
  const shown: ArgumentList['shown'] = {
    locale: await localeSchema(type, tool.permissions),
    locales: type.model.localized && {},
    status: type.model.draftAndPublish && {},
    publicationFilter: type.model.draftAndPublish && {},
    richText: readable.some(showsBlocks) && {},
  };
  if ([...required, ...optional].includes('data')) shown.data = dataSchema(type, tool.permissions);
  // A caller who only reads has no other schema that names the fields.
  if (optional.includes('filters'))
    shown.fields = { description: `Return only some of: ${readable.map(({ field }) => field.name).join(', ')}` };
  return { required, optional, shown };
}

function toDefinition(strapi: Core.Strapi, info: TypeInfo, tool: ToolSpec): ContentTool {
  const { uid, slug } = info;
  const { name, description, action, kind, liveWrite, annotations, permissionsFor } = tool;
  const typeFor = (context: McpHandlerContext): GuardedType => guardedType(strapi, context, uid);
  const common = {
    name,
    title: `Content: ${slug} — ${action}`,
    description,
    domain: 'content',
    action,
    kind,
    liveWrite,
    annotations: { ...annotations, openWorldHint: false },
    meta: { contentType: uid },
    perType: slug,
    auth: authForAnyType([info], tool.permissions),
    permissionsFor,
    sharedSchemas: true,
    changeSet: true,
    resolveInputSchema: async (context: McpHandlerContext) => inputSchema(await argumentsOf(typeFor(context), tool)),
  };
  if ('read' in tool)
    return {
      ...common,
      resolveOutputSchema: (context) => tool.output(typeFor(context)),
      createHandler(_strapi, context) {
        const type = typeFor(context);
        return ({ args, extra }) => tool.read(type, args, extra);
      },
    };
  return { ...common, ...writeToolParts({ name, plan: (args, call) => tool.plan(typeFor(call), args) }, info.uid) };
}

export const writeToolParts = (
  tool: WriteTool,
  uid?: string,
): Pick<ContentTool, 'name' | 'transactional' | 'resolveOutputSchema' | 'preview' | 'createHandler'> => ({
  name: tool.name,
  transactional: true,
  resolveOutputSchema: () => WRITE_OUTPUT,
  preview: (args, call) => previewWrite(tool, args, call),
  createHandler:
    (strapi) =>
    ({ args, extra }) =>
      hashPasswordsFirst(uid ? strapi.content.model(uid) : undefined, args.data, () => handleWrite(tool, args, extra)),
});

/** Admits a caller who may take one of these actions on any of these types. */
export const authForAnyType = (types: readonly TypeInfo[], actions: readonly Content.Action[]): McpCapabilityAuth => ({
  policies: types.flatMap(({ uid: subject }) => actions.map((action) => ({ action: contentAction(action), subject }))),
});
