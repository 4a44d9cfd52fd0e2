import type { Core } from 'mortise-cms';

export default {
  /** Runs before the database is ready. Register tools, prompts and resources here. */
  register({ strapi }: { strapi: Core.Strapi }): void {
    strapi.ai.mcp.registerInstructions({
      id: 'app',
      order: 4, // Some clients keep only the start of the instructions, so this follows the safety rules.
      body: 'Leave new articles as drafts unless asked to publish.',
    });
  },

  /** Runs before the server listens. Register permission actions and seed content here. */
  async bootstrap({ strapi }: { strapi: Core.Strapi }): Promise<void> {
    // "mortise generate" puts what it writes behind this one.
    await strapi.access.actions.register({ actionId: 'app:read', displayName: "Use the app's own reads" });
  },
};
