import { z } from 'zod';
import { Audit } from '../../audit/index.ts';
import type { Part } from '../../kernel/index.ts';
import { HOUR_MS, repeat, type Repeating } from '../../utils/index.ts';
import type { Strapi } from '../strapi.ts';

export interface AuditMembers {
  readonly audit: Audit;
}

const PRUNE_EVERY_MS = HOUR_MS;

const settingsSchema = z.object({
  enabled: z.boolean().default(true),
  retentionDays: z.coerce.number().positive().max(36_500).default(90),
});

export async function auditPart(strapi: Strapi): Promise<Part<AuditMembers>> {
  const settings = settingsSchema.safeParse(strapi.config.get('admin.auditLogs', {}));
  if (!settings.success) throw new Error(`auditLogs in config/admin is invalid. ${z.prettifyError(settings.error)}`);
  const audit = new Audit(strapi.db, settings.data);
  await audit.migrate();
  strapi.content.onChange(({ model, documentId, locale, action }) =>
    audit.recordChange({ uid: model.uid, documentId, locale, action }),
  );

  let pruning: Repeating | undefined;
  return {
    members: { audit },
    listening() {
      pruning = repeat(strapi.log, 'Removing old audit entries', PRUNE_EVERY_MS, () => audit.prune());
    },
    async stop() {
      await audit.close();
      await pruning?.stop();
    },
  };
}
