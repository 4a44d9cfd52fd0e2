const { z } = require('@strapi/utils');

const message = z.object({ text: z.string() });
const echo = async ({ args }) => ({ content: [{ type: 'text', text: JSON.stringify(args) }], structuredContent: args });

module.exports = {
  register({ strapi }) {
    strapi.ai.mcp.registerTool({
      name: 'echo_text',
      title: 'Echo',
      description: 'Answers with its argument.',
      auth: { policies: [{ action: 'plugin::echo.call' }] },
      resolveInputSchema: () => message,
      resolveOutputSchema: () => message,
      createHandler: () => echo,
    });
  },

  async bootstrap({ strapi }) {
    const action = { pluginName: 'echo', uid: 'call', displayName: 'Call the echo', section: 'plugins' };
    await strapi.service('admin::permission').actionProvider.registerMany([action]);
  },
};
