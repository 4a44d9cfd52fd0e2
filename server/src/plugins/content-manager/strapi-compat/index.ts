// Strapi's plugins rely on these parts of its content manager.
import { populateEverything, z, type Caller, type Core } from 'mortise-cms/internal';

const permissionsConfig = z.object({ actions: z.array(z.string()).default([]), hasAtLeastOne: z.boolean().optional() });

export const policies: Core.PluginDefinition['policies'] = {
  /** The subject of the actions is the route's `:model`, if it has one. */
  hasPermissions: {
    validator(config) {
      if (!permissionsConfig.safeParse(config).success)
        throw new Error(
          'plugin::content-manager.hasPermissions needs a config such as { actions: ["plugin::shop.read"] }.',
        );
    },
    handler(ctx, config) {
      const ability = (ctx.state.caller as Caller | undefined)?.ability;
      if (!ability) return false;
      const { actions, hasAtLeastOne } = permissionsConfig.parse(config);
      const isHeld = (action: string): boolean => ability.can(action, ctx.params?.model ?? 'all');
      return hasAtLeastOne ? actions.some(isHeld) : actions.every(isHeld);
    },
  },
};

/** Builds a `populate` for `strapi.documents`. A deep one covers every component, and relations one level deep. */
class PopulateBuilder {
  readonly #strapi: Core.Strapi;
  readonly #uid: string;
  #counted = { toMany: false, toOne: false };
  #isDeep = false;
  #overrides: object | undefined;

  constructor(strapi: Core.Strapi, uid: string) {
    this.#strapi = strapi;
    this.#uid = uid;
  }

  populateDeep(): this {
    this.#isDeep = true;
    return this;
  }

  countRelations(kinds: { toMany?: boolean; toOne?: boolean } = { toMany: true, toOne: true }): this {
    this.#counted = { ...this.#counted, ...kinds };
    return this;
  }

  withPopulateOverride(overrides: object): this {
    this.#overrides = { ...this.#overrides, ...overrides };
    return this;
  }

  async build(): Promise<object | undefined> {
    if (!this.#isDeep) return this.#overrides;
    const everything = populateEverything(this.#strapi.content.view(this.#uid, undefined), (field) => {
      const isRelation = field.kind === 'relation' && field.attribute.type === 'relation';
      return isRelation && this.#counted[field.many ? 'toMany' : 'toOne'] ? { count: true } : true;
    });
    return { ...structuredClone(everything), ...this.#overrides };
  }
}

export const services: Core.PluginDefinition['services'] = {
  'populate-builder':
    ({ strapi }: { strapi: Core.Strapi }) =>
    (uid: string) =>
      new PopulateBuilder(strapi, uid),
};

/**
 * The REST Cache plugin learns of an editor's changes from middlewares on the routes of Strapi's panel. Our panel and
 * tools use no such routes, so its cache is cleared after each commit instead.
 */
export function purgeRestCache(strapi: Core.Strapi): void {
  const plugin = strapi.plugin('rest-cache');
  if (!plugin?.config('strategy.enableAdminCTBMiddleware')) return;
  const waiting = new Set<string>();
  async function purge(uid: string): Promise<void> {
    if (waiting.has(uid)) return;
    // One purge serves all the changes of a commit.
    waiting.add(uid);
    await Promise.resolve();
    waiting.delete(uid);
    const store = plugin.service('cacheStore');
    if (store.ready) await store.clearByUid(uid, {}, true);
  }
  strapi.content.onChange(({ model: { uid } }) => {
    if (plugin.service('cacheConfig').isCached(uid)) strapi.db.afterCommit(() => purge(uid));
  });
}
