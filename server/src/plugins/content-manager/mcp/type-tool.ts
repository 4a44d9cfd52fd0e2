import {
  contentAction,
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
import type { Desk } from '../services/desk.ts';
import { desksOf } from '../services/desks.ts';
import { usableFields, type UsableField } from '../services/fields.ts';
import type { Write } from '../services/write.ts';
import { dataSchema } from './data-schema.ts';
import { WRITE_OUTPUT } from './output-schemas.ts';
import type { Result } from './replies.ts';
import { inputSchema, type Args, type ArgumentList, type ArgumentName } from './schemas.ts';
import { callWrite, previewWrite, type WritingTool } from './write-call.ts';

export type ContentTool = McpToolDefinition<McpCustomSchema<Args>, McpCustomSchema<object>>;

/** What is known of a type during register, before its schema is final. */
export interface TypeFacts {
  uid: string;
  slug: string;
  isSingle: boolean;
  hasDrafts: boolean;
}

interface Common extends McpEffects, Pick<ContentTool, 'name' | 'description' | 'permissionsFor'> {
  action: string;
  /** Any of them admits the caller. */
  needs: Content.Action[];
  /** A single type has no use for `documentId`, so it is dropped there. */
  required: readonly ArgumentName[];
  optional: readonly ArgumentName[];
}

interface Reads {
  output: (desk: Desk) => McpCustomSchema<object>;
  read: (desk: Desk, args: Args, call: McpCallContext) => Promise<Result>;
}

interface Writes {
  plan: (desk: Desk, args: Args) => Promise<Write>;
}

/** A tool that each content type has one of. */
export type TypeTool = Common & (Reads | Writes);

const DOMAIN = 'content';

/** For the tools that serve every type. Strapi has none of them, so an app may have its own under the same name. */
export const SHARED = { domain: DOMAIN, sharedSchemas: true, replaceable: true } as const;

export const factsOf = ({ uid, kind, options }: ContentTypeSchema): TypeFacts => ({
  uid,
  slug: slugOf(uid),
  isSingle: kind === 'singleType',
  hasDrafts: options.draftAndPublish === true,
});

const showsBlocks = ({ field, readable, components }: UsableField): boolean =>
  readable && (field.attribute.type === 'blocks' || components.some(({ fields }) => fields.some(showsBlocks)));

async function localeSchema(desk: Desk, needs: Content.Action[]): Promise<McpJsonSchema | false> {
  if (!desk.model.localized) return false;
  const codes = await desk.locales(needs);
  const { default: usual } = await desk.strapi.content.locales();
  return {
    ...(codes.length > 0 && { enum: codes }),
    ...(codes.includes(usual) && { description: `Default: ${usual}` }),
  };
}

async function argumentsOf(desk: Desk, tool: TypeTool): Promise<ArgumentList> {
  const required = tool.required.filter((name) => name !== 'documentId' || !desk.isSingle);
  const optional: ArgumentName[] = ['locale', ...tool.optional];
  const readable = usableFields(desk, []);
  const shown: ArgumentList['shown'] = {
    locale: await localeSchema(desk, tool.needs),
    status: desk.model.draftAndPublish && {},
    publicationFilter: desk.model.draftAndPublish && {},
    richText: readable.some(showsBlocks) && {},
  };
  if ([...required, ...optional].includes('data')) shown.data = dataSchema(desk, tool.needs);
  // Someone who only reads has no other schema that names the fields.
  if (optional.includes('filters'))
    shown.fields = { description: `Return only some of: ${readable.map(({ field }) => field.name).join(', ')}` };
  return { required, optional, shown };
}

export function toDefinition(strapi: Core.Strapi, type: TypeFacts, tool: TypeTool): ContentTool {
  const { uid, slug } = type;
  const { name, description, action, kind, liveWrite, annotations, permissionsFor } = tool;
  const deskFor = (context: McpHandlerContext): Desk => desksOf(strapi).open(context, uid);
  const common = {
    name,
    title: `Content: ${slug} — ${action}`,
    description,
    domain: DOMAIN,
    action,
    kind,
    liveWrite,
    annotations: { ...annotations, openWorldHint: false },
    meta: { contentType: uid },
    perType: slug,
    auth: onAnyType([type], tool.needs),
    permissionsFor,
    sharedSchemas: true,
    resolveInputSchema: async (context: McpHandlerContext) => inputSchema(await argumentsOf(deskFor(context), tool)),
  };
  if ('read' in tool)
    return {
      ...common,
      resolveOutputSchema: (context) => tool.output(deskFor(context)),
      createHandler(_strapi, context) {
        const desk = deskFor(context);
        return ({ args, extra }) => tool.read(desk, args, extra);
      },
    };
  return { ...common, ...writing({ name, plan: (args, call) => tool.plan(deskFor(call), args) }) };
}

/** The part of a definition that all writing tools share. */
export const writing = (
  tool: WritingTool,
): Pick<ContentTool, 'name' | 'transactional' | 'resolveOutputSchema' | 'preview' | 'createHandler'> => ({
  name: tool.name,
  transactional: true,
  resolveOutputSchema: () => WRITE_OUTPUT,
  preview: (args, call) => previewWrite(tool, args, call),
  createHandler:
    () =>
    ({ args, extra }) =>
      callWrite(tool, args, extra),
});

/** Admits whoever may take one of these actions on any of these types. */
export const onAnyType = (types: readonly TypeFacts[], actions: readonly Content.Action[]): McpCapabilityAuth => ({
  policies: types.flatMap(({ uid: subject }) => actions.map((action) => ({ action: contentAction(action), subject }))),
});
