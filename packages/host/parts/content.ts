import { z } from 'zod';
import { accessContentTypes } from '../../access/index.ts';
import { Content, type Documents, type EntityQuery, type Lifecycles } from '../../content/index.ts';
import type { Part } from '../../kernel/index.ts';
import { HOUR_MS, repeat, type Repeating } from '../../utils/index.ts';
import { emitEntryEvent } from '../entry-events.ts';
import type { Strapi } from '../strapi.ts';

export interface ContentMembers {
  readonly content: Content;
  readonly documents: Documents;
  /** Short for `strapi.db.query`. */
  query(uid: string): EntityQuery;
}

/** What content adds to `strapi.db`. */
export interface ContentQueries {
  query(uid: string): EntityQuery;
  lifecycles: Lifecycles;
}

const settingsSchema = z.strictObject({
  revisions: z.strictObject({ retentionDays: z.coerce.number().positive().max(36_500).default(90) }).prefault({}),
});

/** Hands the schemas, as the register phase left them, to the content engine. It touches no table. */
export function defineContent(strapi: Strapi): void {
  strapi.content.define({
    contentTypes: Object.values(strapi.contentTypes),
    components: Object.values(strapi.components),
    external: accessContentTypes(strapi.db.dialect),
    privateAttributes: strapi.config.get('api.responses.privateAttributes', []),
    fileOf: (uid) => strapi.getModel(uid)?.file,
  });
}

export function contentPart(strapi: Strapi): Part<ContentMembers> {
  const settings = settingsSchema.safeParse(strapi.config.get('content', {}));
  if (!settings.success) throw new Error(`config/content is invalid. ${z.prettifyError(settings.error)}`);
  // Plugins read the settings with their defaults filled in.
  strapi.config.set('content', settings.data);
  const retentionMs = settings.data.revisions.retentionDays * 24 * HOUR_MS;

  const content = new Content({ db: strapi.db, creator: (id) => strapi.access.users.nameOf(id) });
  const query = (uid: string): EntityQuery => content.query(uid);
  Object.assign(strapi.db, { query, lifecycles: content.lifecycles } satisfies ContentQueries);
  content.onChange((change) => emitEntryEvent(strapi, change));
  let pruning: Repeating | undefined;

  return {
    members: { content, documents: content.documents, query },
    async prepare() {
      defineContent(strapi);
      const changes = await content.evolution.apply(false);
      for (const change of changes) if (!change.endsWith(' is new')) strapi.log.info(`Schema: ${change}`);
      for (const { uid, lifecycles } of Object.values(strapi.contentTypes))
        if (Object.keys(lifecycles).length > 0) content.lifecycles.subscribe({ ...lifecycles, models: [uid] });
    },
    listening() {
      const prune = (): Promise<void> => content.revisions.prune(new Date(Date.now() - retentionMs));
      pruning = repeat(strapi.log, 'Removing old revisions', HOUR_MS, prune);
    },
    stop: () => pruning?.stop(),
  };
}
