import { z } from 'zod';
import { accessContentTypes } from '../../access/index.ts';
import { Content, type Documents, type EntityQuery, type Lifecycles, type Schema } from '../../content/index.ts';
import { readSettings, type Subsystem } from '../../kernel/index.ts';
import { DAY_MS, HOUR_MS, repeat, type Repeating } from '../../utils/index.ts';
import { coreStoreType } from '../strapi-compat/core-store.ts';
import { queryOf } from '../strapi-compat/database.ts';
import { emitEntryEvent } from '../strapi-compat/entry-events.ts';
import { runAppMigrations } from '../strapi-compat/migrations.ts';
import { withSyncHooks } from '../strapi-compat/members.ts';
import { retentionDays } from '../settings.ts';
import type { Strapi } from '../strapi.ts';

export interface ContentMembers {
  readonly content: Content;
  readonly documents: Documents;
  /** This is short for `strapi.db.query`. */
  query(uid: string): EntityQuery;
}

/** The content subsystem adds these to `strapi.db`. */
export interface ContentQueries {
  query(uid: string): EntityQuery;
  lifecycles: Lifecycles;
}

const settingsSchema = z.strictObject({
  revisions: z.strictObject({ retentionDays }).prefault({}),
});

/** Hands the schemas, as the register phase left them, to the content engine. It touches no table. */
export function defineContent(
  strapi: Strapi,
  content: Content = strapi.content,
  changed: readonly Schema[] = [],
): void {
  const kept = Object.values(strapi.contentTypes).filter(({ uid }) => !changed.some((schema) => schema.uid === uid));
  content.define({
    contentTypes: [...kept, ...changed],
    components: Object.values(strapi.components),
    external: [...accessContentTypes(strapi.db.dialect), coreStoreType],
    privateAttributes: strapi.config.get('api.responses.privateAttributes', []),
    fileOf: (uid) => strapi.getModel(uid)?.file,
  });
}

/** Has a server go through the translations once, when it first opens the content of an earlier release. */
function upgradeTranslations({ db, jobs, content }: Strapi): Promise<void> {
  const name = 'translations.recover';
  jobs.define(name, {
    title: 'Find outdated translations',
    run: async ({ id, signal }) => content.translations.recoverFromHistory((await jobs.get(id))!.createdAt, signal),
  });
  const enqueue = async (): Promise<unknown> =>
    (await db.select("select 1 from mortise_revisions where locale <> '' limit 1")).length > 0 && jobs.enqueue(name);
  return db.migrate('translations', [enqueue]);
}

export function contentSubsystem(strapi: Strapi): Subsystem<ContentMembers> {
  const settings = readSettings(strapi, 'content', settingsSchema, 'config/content');
  // Plugins read the settings with their defaults filled in.
  strapi.config.set('content', settings);
  const retentionMs = settings.revisions.retentionDays * DAY_MS;

  const content = new Content({ db: strapi.db, creator: (id) => strapi.access.users.nameOf(id) });
  const query = (uid: string): EntityQuery => queryOf(strapi, uid);
  Object.assign(strapi.db, { query, lifecycles: content.lifecycles } satisfies ContentQueries);
  content.onChange((change) => emitEntryEvent(strapi, change));
  let pruning: Repeating | undefined;

  return {
    members: { content, documents: content.documents, query },
    async prepare() {
      defineContent(strapi);
      await runAppMigrations(strapi);
      const changes = await withSyncHooks(strapi, () => content.evolution.apply(false));
      for (const change of changes) if (!change.endsWith(' is new')) strapi.log.info(`Schema: ${change}`);
      await content.images.prepare(() => strapi.config.get<string>('server.absoluteUrl'));
      await upgradeTranslations(strapi);
      for (const { uid, lifecycles } of Object.values(strapi.contentTypes))
        if (Object.keys(lifecycles).length > 0) content.lifecycles.subscribe({ ...lifecycles, models: [uid] });
    },
    listening() {
      const prune = async (): Promise<void> => {
        const cutoff = new Date(Date.now() - retentionMs);
        await content.revisions.prune(cutoff);
        await content.changeSets.prune(cutoff);
      };
      pruning = repeat(strapi.log, 'Removing old revisions', HOUR_MS, prune);
    },
    stop: () => pruning?.stop(),
  };
}
