// The benchmark's src/index. It adds a job and two tools, and a route that times the app's own calls from inside.
const { seed } = require('./seed');

const ARTICLE = 'api::article.article';

const operationsOf = ({ documents, content, jobs, store }) => ({
  documents({ type = 'article', method, params, changeSet }) {
    const call = () => documents(`api::${type}.${type}`)[method](params);
    return changeSet ? content.changeSets.run(changeSet, call) : call();
  },
  addJob: async () => ({ id: await jobs.enqueue('benchmark.nothing', {}, { at: '2100-01-01T00:00:00Z' }) }),
  runJob: async () => jobs.waitFor(await jobs.enqueue('benchmark.nothing', {})),
  commit: () => store.set({ key: 'benchmark', value: Math.random() }),
});

function registerTools(strapi) {
  const latest = {
    description: 'Gives the titles of the articles that were changed last.',
    kind: 'read',
    permissions: [{ action: 'plugin::content-manager.explorer.read', subject: ARTICLE }],
    inputSchema: {},
    handler: async (_args, { documents }) =>
      JSON.stringify(await documents(ARTICLE).findMany({ fields: ['title'], sort: 'updatedAt:desc', limit: 10 })),
  };
  const view = { html: '<!doctype html><h1>Latest articles</h1>', page: { label: 'Latest' } };
  strapi.ai.mcp.registerTool({ ...latest, name: 'latest_with_view', view });
  strapi.ai.mcp.registerTool({ ...latest, name: 'latest_in_background', background: true });
}

module.exports = {
  register({ strapi }) {
    strapi.jobs.define('benchmark.nothing', { run: () => 'Finished' });
    registerTools(strapi);
    async function timeCall(ctx) {
      const began = performance.now();
      const result = await operationsOf(strapi)[ctx.params.operation](ctx.request.body);
      ctx.body = { ms: performance.now() - began, result: Array.isArray(result) ? result[0] : result };
    }
    strapi.server.routes([{ method: 'POST', path: '/time/:operation', handler: timeCall, config: { auth: false } }]);
  },

  async bootstrap({ strapi }) {
    if (!(await strapi.access.users.exists())) await seed(strapi);
  },
};
