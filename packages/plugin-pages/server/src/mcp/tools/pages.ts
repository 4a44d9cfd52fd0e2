import { ai, z } from 'mortise-cms';
import { PAGE_PERMISSIONS } from '../../content-types.ts';
import { outline, readBlocks, readField } from '../../services/blocks.ts';
import { changesOf, editPage, releaseLease, describeDraft, takeLease } from '../../services/editing.ts';
import { listPages } from '../../services/listing.ts';
import { findPage } from '../../services/lookup.ts';
import { createPage, movePage, translatePage } from '../../services/pages.ts';
import { previewUrlFor } from '../../services/previews.ts';
import { PAGE_WRITE, READ, WRITE } from '../tool-defaults.ts';
import { blocks, editArgs, edited, limit, locale, outlined, page, pageArgs, path, start, title } from '../schemas.ts';

const CREATE = {
  ...WRITE,
  action: 'create',
  permissions: [PAGE_PERMISSIONS.read, PAGE_PERMISSIONS.create],
  annotations: { destructiveHint: false },
} as const;

export const listPagesTool = ai.mcp.defineTool({
  name: 'list_pages',
  description: 'Lists the pages of one language in tree order, with their paths and status.',
  ...READ,
  inputSchema: {
    locale: locale.describe('Default: the main language'),
    under: path.optional().describe('Only this path and the pages below it'),
    search: z.string().max(200).optional().describe('Text in the title or slug'),
    start,
    limit,
  },
  outputSchema: { pages: z.array(page), total: z.int() },
  handler: (query, context) => listPages(context, query),
});

export const getPageOutlineTool = ai.mcp.defineTool({
  name: 'get_page_outline',
  description: "Gives a page's status, SEO, preview link, and the id, type and first words of each block.",
  ...READ,
  inputSchema: pageArgs,
  outputSchema: { ...outlined, seo: z.looseObject({}).optional() },
  async handler(args, context) {
    const found = await findPage(context, args);
    const seo = await readField<Record<string, unknown>>(context, found, 'seo');
    return {
      page: found,
      previewUrl: await previewUrlFor(context, found),
      blocks: outline(await readBlocks(context, found)),
      seo,
    };
  },
});

export const createPageTool = ai.mcp.defineTool({
  name: 'create_page',
  description: 'Makes a draft page at a path. The page above it must exist.',
  ...CREATE,
  inputSchema: {
    path: path.describe('Such as "/about/team", or "/" for the home page'),
    title,
    locale: locale.describe('Default: that of the prefix of the path, or the main language'),
    blocks: blocks.optional().describe('Its first blocks'),
  },
  outputSchema: outlined,
  handler: (args, context) => createPage(context, args),
});

export const translatePageTool = ai.mcp.defineTool({
  name: 'translate_page',
  description: 'Adds a language to a page, as a draft. SEO is not copied.',
  ...CREATE,
  inputSchema: {
    page: pageArgs.page,
    locale: locale.unwrap().describe('The language to add'),
    title,
    path: path.optional().describe('Its path in that language. Default: the same slug under the translated parent'),
    blocks: blocks.optional().describe('The translated blocks. Default: a copy, to edit afterwards'),
  },
  outputSchema: outlined,
  handler: (args, context) => translatePage(context, args),
});

export const renamePageTool = ai.mcp.defineTool({
  name: 'rename_page',
  description: "Changes the title of a page's draft. To change its path, use move_page.",
  ...PAGE_WRITE,
  inputSchema: { ...editArgs, title },
  outputSchema: edited,
  handler: (args, context) => editPage(context, args, () => ({ title: args.title })),
});

export const movePageTool = ai.mcp.defineTool({
  name: 'move_page',
  description:
    'Gives a draft a new slug or parent. The pages below it follow. Publishing it moves them on the live site and leaves redirects.',
  ...PAGE_WRITE,
  inputSchema: { ...editArgs, to: path.describe('The whole new path, such as "/company/team"') },
  outputSchema: edited,
  handler: (args, context) => movePage(context, args),
});

export const updatePageSeoTool = ai.mcp.defineTool({
  name: 'update_page_seo',
  description: 'Changes the given SEO fields of a draft, and keeps the rest.',
  ...PAGE_WRITE,
  permissions: [...PAGE_WRITE.permissions, PAGE_PERMISSIONS.seo],
  inputSchema: {
    ...editArgs,
    title: z.string().max(70).optional().describe('The title in search results'),
    description: z.string().max(200).optional().describe('The summary in search results'),
    image: z.int().optional().describe('The id of a media file, for shared links'),
    canonicalUrl: path.optional().describe('Only if this page repeats another'),
    noIndex: z.boolean().optional().describe('Keeps the page out of search engines'),
    clear: z
      .array(z.enum(['title', 'description', 'image', 'canonicalUrl', 'noIndex']))
      .optional()
      .describe('Fields to erase'),
  },
  outputSchema: { ...edited, seo: z.looseObject({}).optional() },
  async handler(args, context) {
    const { title, description, image, canonicalUrl, noIndex } = args;
    const seo = changesOf({ title, description, image, canonicalUrl, noIndex }, args.clear);
    const result = await editPage(context, args, () => ({ seo }));
    return { ...result, seo: await readField<Record<string, unknown>>(context, result.page, 'seo') };
  },
});

export const startPageEditTool = ai.mcp.defineTool({
  name: 'start_page_edit',
  description:
    'Reserves a page, so that other agents cannot change it, or fails if someone is editing it. Repeat it to renew.',
  ...WRITE,
  sessionOnly: true,
  inputSchema: pageArgs,
  outputSchema: { page, expiresAt: z.string() },
  async handler(args, context) {
    const found = await findPage(context, args);
    return { page: found, expiresAt: (await takeLease(context, found.documentId)).expiresAt };
  },
});

export const endPageEditTool = ai.mcp.defineTool({
  name: 'end_page_edit',
  description: 'Frees a page that you reserved or edited, and gives its preview link. It publishes nothing.',
  ...WRITE,
  sessionOnly: true,
  inputSchema: pageArgs,
  outputSchema: edited,
  async handler(args, context) {
    const found = await findPage(context, args);
    await releaseLease(context.strapi, found.documentId);
    return describeDraft(context, found);
  },
});
