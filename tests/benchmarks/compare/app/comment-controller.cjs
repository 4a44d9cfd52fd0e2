const { factories } = require('@strapi/strapi');

const COMMENT = 'api::comment.comment';

// Strapi has no setting that makes a member the owner of what they post, so its apps do it like this.
module.exports = factories.createCoreController(COMMENT, ({ strapi }) => ({
  async create(ctx) {
    const input = await this.sanitizeInput(ctx.request.body.data, ctx);
    const created = await strapi.documents(COMMENT).create({ data: { ...input, writer: ctx.state.user.id } });
    const output = await this.sanitizeOutput(created, ctx);
    return this.transformResponse(output);
  },
}));
