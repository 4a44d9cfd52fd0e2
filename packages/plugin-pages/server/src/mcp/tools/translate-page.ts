import { ai } from 'mortise-cms';
import { PAGE_PERMISSIONS } from '../../content-types.ts';
import { translatePage } from '../../services/pages.ts';
import { WRITE } from '../kinds.ts';
import { blocks, locale, outlined, pageArgs, path, title } from '../schemas.ts';

export const translatePageTool = ai.mcp.defineTool({
  name: 'translate_page',
  description: 'Adds a language to a page, as a draft. SEO is not copied.',
  ...WRITE,
  action: 'create',
  permissions: [PAGE_PERMISSIONS.read, PAGE_PERMISSIONS.create],
  annotations: { destructiveHint: false },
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
