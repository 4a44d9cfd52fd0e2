const READ_ARTICLES = ['api::article.article.find', 'api::article.article.findOne'];
const GRANTS = { public: READ_ARTICLES, authenticated: [...READ_ARTICLES, 'api::note.note.find'] };

export default {
  /** Anyone may read the articles, and members may also read the note. */
  async bootstrap({ strapi }) {
    const permissions = strapi.db.query('plugin::users-permissions.permission');
    for (const [type, actions] of Object.entries(GRANTS)) {
      const { id: role } = await strapi.db.query('plugin::users-permissions.role').findOne({ where: { type } });
      for (const action of actions)
        if ((await permissions.count({ where: { role, action } })) === 0)
          await permissions.create({ data: { role, action } });
    }
  },
};
