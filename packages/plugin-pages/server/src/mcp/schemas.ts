import { z } from 'mortise-cms';

export const path = z.string().trim().min(1).max(2000);
export const locale = z
  .string()
  .max(35)
  .refine((code) => /^[\w-]*$/.test(code), 'must be a code such as "fr"')
  .optional();
export const title = z.string().min(1).max(200).describe('The name of the page, in its language');
export const blockId = z.int().describe('A block id from get_page_outline');
export const before = z.int().optional().describe('The id of the block to go in front of. Default: the end');
export const expectedVersion = z.int().optional().describe('Refuses the call unless the page is at this version');
export const limit = z.int().min(1).max(200).default(50).describe('How many to give');
export const start = z.int().min(0).default(0).describe('How many to skip');

export const block = z.looseObject({ __component: z.string().describe('A type from list_block_types') });
export const blocks = z.array(block).max(500);

export const pageArgs = {
  page: path.describe('A path such as "/about", a URL, a slug or a documentId'),
  locale: locale.describe('Acts on this translation of the page'),
};
export const editArgs = { ...pageArgs, expectedVersion };

export const page = z.object({
  documentId: z.string(),
  locale: z.string(),
  title: z.string().nullable(),
  path: z.string(),
  livePath: z.string().nullable(),
  status: z.enum(['draft', 'modified', 'published']),
  version: z.int(),
  translations: z.array(z.string()),
});
export const edited = { page, previewUrl: z.string().nullable() };
export const outlined = { ...edited, blocks: z.array(z.object({ id: z.int(), type: z.string(), text: z.string() })) };
export const redirect = z.object({ from: z.string(), to: z.string(), permanent: z.boolean() });
