import { startSite } from '../admin/site.ts';

// `hold_at` makes the tool wait before that step, until it is stopped. A run that has resumed does not wait.
const TAG = `async function tag({ names, hold_at, ignoresSignal }, { documents, strapi, progress, checkpoint, saveCheckpoint }, getSignal) {
  for (let next = checkpoint ?? 0; next < names.length; next++) {
    if (names[next] === 'refused') throw new (require('mortise-cms').errors.ValidationError)('No such tag.');
    if (next === hold_at && checkpoint === undefined) {
      await new Promise((resolve) => getSignal().addEventListener('abort', resolve));
      if (!ignoresSignal) return { made: next };
      await documents('api::tag.tag').create({ data: { name: names[next] } });
    }
    await strapi.db.transaction(async () => {
      await documents('api::tag.tag').create({ data: { name: names[next] } });
      await saveCheckpoint(next + 1);
    });
    progress(next + 1, names.length, 'Tagging');
  }
  return { made: names.length };
}`;

const FILES = {
  'src/tag.js': `module.exports = ${TAG};`,
  'src/mcp/tools/from_file.js': `module.exports = {
    description: 'Makes tags.', background: true, permissions: [],
    inputSchema: { type: 'object', properties: { names: { type: 'array', items: { type: 'string' } } } },
    outputSchema: { type: 'number' },
    execute: async (args, context, extra) => (await require('../../tag.js')(args, { ...extra, strapi: context.strapi, documents: context.documents })).made,
  };`,
  'config/plugins.js': `module.exports = { slow: { resolve: './src/plugins/slow' } };`,
  'src/plugins/slow/package.json': { name: 'slow', strapi: { kind: 'plugin', name: 'slow' } },
  'src/plugins/slow/strapi-server.js': `const { z } = require('mortise-cms');
  const tag = require('../../tag.js');
  module.exports = { register({ strapi }) {
    const { mcp } = strapi.ai;
    const input = z.object({ names: z.array(z.string()), hold_at: z.number().optional(), ignoresSignal: z.boolean().optional() });
    const output = z.object({ made: z.number() });
    const permissions = [{ action: 'plugin::content-manager.explorer.create', subject: 'api::tag.tag' }];
    const handler = (args, context) => tag(args, context, () => context.signal);
    const common = { description: 'Makes tags.', background: true, transactional: true, permissions };
    mcp.registerTool({ ...common, name: 'make_tags', inputSchema: input, outputSchema: output, handler });
    mcp.registerTool({ ...common, name: 'held_tags', inputSchema: input, handler });
    mcp.registerTool({ ...common, name: 'wrong_output', outputSchema: output, handler: () => ({ made: 'SECRET' }) });
    mcp.registerTool({ name: 'router', description: 'Routes.', actions: { tag: { ...common, inputSchema: input, handler } } });
    mcp.registerTool({ ...common, name: 'strapi_form', resolveInputSchema: () => input, resolveOutputSchema: () => output,
      createHandler: () => async ({ args, extra }) => ({ content: [], structuredContent: await handler(args, extra) }) });

    mcp.registerAction({ name: 'RETAG', permissions, inputSchema: { name: z.string(), ending: z.string() },
      async handler({ name, ending }, { documents, revalidate }) {
        await documents('api::tag.tag').create({ data: { name } });
        if (ending === 'die') process.kill(process.pid, 'SIGKILL');
        if (ending === 'report') for (const tag of ['tags', name]) revalidate({ tags: [tag] });
      } });
    mcp.registerTool({ name: 'retag', description: 'Runs an action.', permissions, dispatches: ['RETAG'],
      inputSchema: { name: z.string(), ending: z.string() }, handler: (args, { runAction }) => runAction('RETAG', args) });
  } };`,
};

/** The panel's site, with a tool in each form that makes tags in the background. */
export const startJobSite = (options = {}) =>
  startSite({ mcp: { domains: { slow: { approval: { held_tags: 'admin' } } } }, files: FILES, ...options });
