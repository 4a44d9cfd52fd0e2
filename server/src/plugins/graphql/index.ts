import { ContentReads, type Core } from 'mortise-cms/internal';
import { config, PLUGIN, settingsOf, warnOfUnusedSettings } from './config.ts';
import type { Endpoint } from './execution/endpoint.ts';
import { appModules } from './libraries.ts';
import {
  buildersService,
  constantsService,
  formatService,
  internalsService,
  utilsService,
} from './services/helpers.ts';
import { Extensions } from './services/extension.ts';

function definition(strapi: Core.Strapi): Core.PluginDefinition {
  const buildSchema = async (): Promise<Endpoint['schema']> => (await import('./schema/build.ts')).buildSchema(strapi);
  let loading: Promise<Endpoint> | undefined;
  const load = (): Promise<Endpoint> =>
    (loading ??= import('./execution/endpoint.ts').then(
      async ({ Endpoint }) => new Endpoint(strapi, await buildSchema()),
    ));

  const serve = async (ctx: Core.Context): Promise<unknown> => {
    // The route names no scope, since each field is checked against its own.
    ctx.state.route = { ...ctx.state.route, config: {}, info: { type: 'content-api' }, readsByPost: true };
    return strapi.auth.authenticate(ctx, async () => {
      ctx.reads = new ContentReads(ctx.path);
      return (await load()).serve(ctx);
    });
  };

  return {
    config: { ...config },
    services: {
      extension: () => new Extensions(),
      'content-api': () => ({ buildSchema }),
      builders: () => buildersService(strapi),
      constants: constantsService,
      format: formatService,
      internals: internalsService,
      utils: () => utilsService(strapi),
    },

    async bootstrap() {
      const { endpoint: path, generateArtifacts, artifacts } = settingsOf(strapi);
      warnOfUnusedSettings(strapi);
      strapi.server.routes([
        { method: 'ALL', path, handler: serve, config: { auth: false }, info: { pluginName: PLUGIN } },
      ]);
      if (generateArtifacts && (artifacts.schema || artifacts.typegen)) await load();
      // A mistake in an extension must stop the start. This schema is not kept, since later hooks may still extend it.
      else if (strapi.service<Extensions>(`plugin::${PLUGIN}.extension`).added.length > 0) await buildSchema();
    },
  };
}

/** This plugin serves Strapi's GraphQL API. Unless it is extended, its libraries are loaded by the first request. */
export const graphql = (strapi: Core.Strapi): Core.OptionalPlugin => ({
  definition: definition(strapi),
  modules: appModules(),
});
