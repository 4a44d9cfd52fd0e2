import { bullets, type McpInstructionSection } from 'mortise-cms';
import { settingsOf } from '../settings.ts';

export const instructions: McpInstructionSection[] = [
  {
    id: 'page-workflow',
    order: 50,
    title: 'Pages',
    requiresTools: ['list_pages'],
    async body({ strapi }) {
      const { default: main, codes } = await strapi.content.locales();
      return bullets(
        'The website is a tree of pages, each a list of blocks. Use the page tools for it, not the general content tools.',
        'Start with list_pages, then get_page_outline. get_page_blocks gives whole blocks. Name a page by its path.',
        `Languages: ${codes.join(', ')}. Paths in "${main}" have no prefix; the others start with their code, as in /<code>/about. Each language has its own slug, blocks and published version.`,
      );
    },
  },
  {
    id: 'page-editing',
    order: 51,
    title: 'Editing a page',
    requiresTools: ['add_page_blocks', 'create_page'],
    body: bullets(
      'Call list_block_types before you add a block. Change one block at a time, and pass the version that you read as expectedVersion.',
      'Edits change only the draft. Give the user the previewUrl of your last reply, and publish only when they ask.',
      'translate_page copies the blocks unless you pass translated ones. Translate a parent before its children.',
    ),
  },
  {
    id: 'edit-session',
    order: 52,
    title: 'Sharing pages with others',
    requiresTools: ['start_page_edit'],
    body: ({ strapi }) =>
      bullets(
        `Each edit reserves the page for you for ${settingsOf(strapi).leaseSeconds} seconds. start_page_edit does so ahead of a long job. Call end_page_edit when you are done.`,
        'If someone else is editing a page, tell the user and wait. No other tool will get past that.',
      ),
  },
  {
    id: 'slugs',
    order: 53,
    title: 'Moving pages',
    requiresTools: ['move_page', 'publish_page'],
    body: bullets(
      'move_page changes a slug or a parent, and the pages below follow. Visitors see it once the moved page is published, which also redirects every old path. Do not add those redirects yourself.',
      'Publish a parent before its children. Unpublish or delete children before their parent.',
    ),
  },
  {
    id: 'redirects',
    order: 54,
    title: 'Redirects',
    requiresTools: ['set_redirect'],
    body: 'Deleting or unpublishing a page leaves no redirect: offer to set one. A redirect cannot start at a live page or lead to another redirect.',
  },
  {
    id: 'revisions-restore',
    order: 55,
    title: 'Undoing a change to a page',
    requiresTools: ['restore_page_revision'],
    body: 'Find the change with list_page_revisions, and restore its previousId. For a deleted page, restore the revisionId that is listed without "page". Publish to make it live.',
  },
];
