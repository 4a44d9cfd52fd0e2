import { ai, SUPER_ADMIN_ONLY, z } from 'mortise-cms/internal';
import { definitionSchema } from './definition.ts';
import type { BuilderService } from './index.ts';

export const defineContentTypeTool = ai.mcp.defineTool({
  name: 'define_content_type',
  title: 'Define a content type',
  description:
    'Adds a content type to the app, or changes one, by writing its schema file. A change that is not valid, or that would lose data, is refused. ' +
    'The server then restarts, which takes a few seconds: list the tools again to get those of the type.',
  kind: 'write',
  liveWrite: true,
  devModeOnly: true,
  // A change of schema reaches all content, and development tools otherwise admit any token.
  isAvailable: ({ userAbility }) => userAbility.can(SUPER_ADMIN_ONLY, 'all'),
  inputSchema: definitionSchema,
  outputSchema: {
    uid: z.string(),
    isNew: z.boolean(),
    changes: z.array(z.string()).describe('What the restart does to the database'),
    files: z.array(z.string()).describe('Written, unless this was a dry run'),
  },
  handler: (definition, { strapi }) =>
    strapi.service<BuilderService>('plugin::content-type-builder.builder').define(definition),
});
