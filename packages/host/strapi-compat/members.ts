// These members of `strapi` exist only because Strapi's apps and plugins use them.
import { appendFileSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { accessContentTypes } from '../../access/index.ts';
import { entityValidator } from '../../content/index.ts';
import type { SchemaDefinition, Subsystem } from '../../kernel/index.ts';
import { toArray } from '../../utils/index.ts';
import type { Strapi } from '../strapi.ts';
import { runAdminUserHooks } from './admin-user-hooks.ts';
import { addDatabaseMembers } from './database.ts';
import { hooks, type Hook } from './utils/hooks.ts';
import { queryParams } from './utils/query.ts';

export interface CompatMembers {
  readonly hooks: Record<string, Hook>;
  hook(name: string): Hook;
}

const BEFORE_SYNC = 'strapi::content-types.beforeSync';
const AFTER_SYNC = 'strapi::content-types.afterSync';

/** `strapi.get` finds these members under their own names. */
const IN_CONTAINER =
  'config server db documents entityService eventHub requestContext customFields features fs cron store admin';

function appFiles(strapi: Strapi): object {
  // Joining to "/" first keeps the path inside the app's folder.
  const locate = (path: string | string[]): string => join(strapi.dirs.app.root, join('/', ...toArray(path)));
  async function writeAppFile(path: string | string[], data: string): Promise<void> {
    await mkdir(dirname(locate(path)), { recursive: true });
    await writeFile(locate(path), data);
  }
  return {
    writeAppFile,
    writePluginFile: (plugin: string, path: string | string[], data: string) =>
      writeAppFile(['extensions', plugin, ...toArray(path)], data),
    removeAppFile: (path: string | string[]) => rm(locate(path), { recursive: true, force: true }),
    appendFile: (path: string | string[], data: string) => appendFileSync(locate(path), data),
  };
}

const features = (strapi: Strapi): object => ({
  get config(): unknown {
    return strapi.config.get('features');
  },
  isEnabled: (name: string) => strapi.config.get(`features.${name}`) === true,
  future: { isEnabled: (name: string) => strapi.config.get(`features.future.${name}`) === true },
});

/** Gives the methods of Strapi's registries over a record. */
function registryOf<Item>(items: Record<string, Item>): object {
  const registry = {
    get: (uid: string) => items[uid],
    keys: () => Object.keys(items),
    getAll: (namespace: string = '') =>
      Object.fromEntries(
        Object.entries(items).filter(([uid]) =>
          uid.startsWith(/(^|::)$/.test(namespace) ? namespace : `${namespace}.`),
        ),
      ),
    set: (uid: string, item: Item): object => ((items[uid] = item), registry),
    extend(uid: string, change: (item: Item) => Item | undefined): object {
      if (!items[uid]) throw new Error(`There is no "${uid}" to extend.`);
      return registry.set(uid, change(items[uid]) ?? items[uid]);
    },
  };
  return registry;
}

/** Plugins that follow `createdBy` look up these schemas. They stay out of `contentTypes`, which all have tables. */
function adminSchema({ db }: Strapi, uid: string): object | undefined {
  const found = accessContentTypes(db.dialect).find(({ schema }) => schema.uid === uid);
  const name = found?.schema.uid.replace('admin::', '');
  const info = { singularName: name, pluralName: `${name}s`, displayName: name };
  return (
    found && { ...found.schema, modelType: 'contentType', kind: 'collectionType', modelName: name, info, options: {} }
  );
}

function fillContainer(strapi: Strapi): void {
  for (const name of IN_CONTAINER.split(' ')) strapi.add(name, () => Reflect.get(strapi, name));
  for (const name of ['components', 'plugins', 'apis', 'hooks'] as const)
    strapi.add(name, () => registryOf<unknown>(strapi[name]));
  strapi.add('content-types', () => registryOf(strapi.contentTypes));
  strapi.add('content-api', () => strapi.contentAPI);
  strapi.add('custom-fields', () => ({ add: strapi.customFields.register.bind(strapi.customFields) }));
  strapi.add('logger', () => strapi.log);
  strapi.add('query-params', () => {
    const transformer = queryParams.createTransformer({ getModel: (uid) => strapi.getModel(uid) });
    return { transform: transformer.transformQueryParams.bind(transformer) };
  });
}

/** Strapi makes one relation of two attributes that both say `inversedBy`, and here each keeps its own links. */
function warnOfTwoOwners({ contentTypes, log }: Strapi): void {
  for (const { uid, file, attributes } of Object.values(contentTypes))
    for (const [name, { target, inversedBy }] of Object.entries(attributes)) {
      const other = contentTypes[target]?.attributes[inversedBy];
      if (other?.inversedBy === name && other.target === uid && `${uid}.${name}` > `${target}.${inversedBy}`)
        log.warn(
          `${file}: Both "${name}" and "${inversedBy}" of ${target} say "inversedBy", so a change to one does not ` +
            'show in the other. Write "mappedBy" on one side.',
        );
    }
}

export function compatSubsystem(strapi: Strapi): Subsystem<CompatMembers> {
  const registered: Record<string, Hook> = {
    [BEFORE_SYNC]: hooks.createAsyncParallelHook(),
    [AFTER_SYNC]: hooks.createAsyncParallelHook(),
  };
  fillContainer(strapi);
  addDatabaseMembers(strapi);
  runAdminUserHooks(strapi);
  const members = {
    hooks: registered,
    hook: (name: string) => registered[name]!,
    features: features(strapi),
    fs: appFiles(strapi),
    contentType: (uid: string) => strapi.contentTypes[uid] ?? adminSchema(strapi, uid),
    entityValidator: entityValidator((uid) => strapi.content.models.get(uid) ?? strapi.content.model(uid)),
    reload: Object.assign(() => strapi.log.warn('A plugin or the app has asked for a restart. Restart Mortise.'), {
      isWatching: true,
      isReloading: false,
    }),
    fetch: (...request: Parameters<typeof fetch>) => fetch(...request),
    localization: {
      isEnabled: () => true,
      isLocalizedContentType: (schema: SchemaDefinition) => schema.pluginOptions?.i18n?.localized === true,
      getDefaultLocale: async () => (await strapi.content.locales()).default,
    },
    // Strapi answers in these ways when it has no licence, and when its telemetry is turned off.
    EE: false,
    ee: { isEE: false, features: { isEnabled: () => false, list: () => [], get: () => undefined } },
    telemetry: { isDisabled: true, send: async () => false },
  };
  return { members, prepare: () => warnOfTwoOwners(strapi) };
}

/** Runs `apply`, which brings the tables in line with the schemas, between Strapi's hooks for that step. */
export async function withSyncHooks<Result>(strapi: Strapi, apply: () => Promise<Result>): Promise<Result> {
  const [before, after] = [strapi.hook(BEFORE_SYNC), strapi.hook(AFTER_SYNC)];
  if (before.getHandlers().length + after.getHandlers().length === 0) return apply();
  const { contentTypes } = strapi;
  const stored = strapi.store({ type: 'strapi', name: 'content_types', key: 'schema' });
  const context = { contentTypes, oldContentTypes: await stored.get() };
  await before.call(context);
  const result = await apply();
  await stored.set({ value: contentTypes });
  await after.call(context);
  return result;
}
