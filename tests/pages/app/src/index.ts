import { LIMITS, runAs } from 'mortise-cms';
import { PAGE, REDIRECT } from 'mortise-cms/plugin-pages';
import { countBlocks, dropHeadings, markPageReviewed, markReviewedAction } from './review-tools.ts';

export default {
  register({ strapi }) {
    strapi.contentType(PAGE).attributes.legalReview = { type: 'string', private: true };
    strapi.ai.mcp.registerAction(markReviewedAction);
    for (const tool of [markPageReviewed, dropHeadings, countBlocks]) strapi.ai.mcp.registerTool(tool);
  },

  async bootstrap({ strapi }) {
    const { access, db } = strapi;
    if (!(await access.users.exists())) {
      const roles = [(await access.roles.getSuperAdmin()).id];
      await access.users.create({ email: 'holder@example.com', firstname: 'Holder', isActive: true, roles });
      const editor = await access.roles.findOne({ code: 'strapi-editor' });
      await access.users.create({ email: 'editor@example.com', isActive: true, roles: [editor.id] });
      await strapi.plugin('i18n').service('locales').create({ code: 'fr' });
    }
    const leases = strapi.service('plugin::leases.leases');
    // Routes through which a test does what a person in the panel would.
    const controls = {
      token: (token) => access.tokens.create({ name: crypto.randomUUID(), adminUserOwner: 1, ...token }),
      grantAnonymous: ({ scopes }) => access.contentApi.grantAnonymous(scopes),
      take: ({ seconds, ...target }) => leases.take({ uid: PAGE, ...target }, seconds),
      release: (target) => leases.release({ uid: PAGE, ...target }),
      expire: () => db.write('update mortise_leases set expires_at = ?', [Date.now() - 1]),
      repeatDeletion: ({ documentId, times }) =>
        db.write(
          `with recursive n(i) as (select 1 union all select i + 1 from n where i < ${times})
           insert into mortise_revisions (type, document_id, locale, status, action, version, created_at, via, snapshot)
           select type, document_id, locale, status, action, version, created_at, via, snapshot
           from n, mortise_revisions where document_id = ? and action = 'delete'`,
          [documentId],
        ),
      documents: ({ uid = PAGE, verb, ...params }) => strapi.documents(uid)[verb](params),
      locales: ({ verb, code }) => strapi.plugin('i18n').service('locales')[verb]({ code }),
      limits: (limits) => [{ ...LIMITS }, Object.assign(LIMITS, limits)][0],
      revalidated: () => globalThis.revalidated?.splice(0) ?? [],
      audit: (filter) => strapi.audit.list(filter),
      async rows({ status }) {
        const rows = [];
        for await (const batch of strapi.content.storage.scan(strapi.content.model(PAGE))) rows.push(...batch);
        return rows.filter(({ _draft }) => _draft === (status === 'draft'));
      },
      async clear() {
        await db.transaction(async () => {
          const { content } = strapi;
          for (const model of [content.model(PAGE), content.model(REDIRECT)])
            for await (const rows of content.storage.scan(model))
              for (const row of rows) await content.storage.save(model, 'import', row, undefined);
        });
        await strapi.store.delete({ type: 'plugin', name: 'pages', key: 'former_default_locales' });
        globalThis.revalidated = [];
      },
    };
    strapi.server.routes(
      Object.entries(controls).map(([name, run]) => ({
        method: 'POST',
        path: `/${name}`,
        config: { auth: false },
        handler: async (ctx) => ({ value: await runAs({ via: 'admin', userId: 1 }, () => run(ctx.request.body)) }),
      })),
    );
  },
};
