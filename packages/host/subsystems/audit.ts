import { z } from 'zod';
import { Audit } from '../../audit/index.ts';
import { readSettings, type Subsystem } from '../../kernel/index.ts';
import { HOUR_MS, repeat, type Repeating } from '../../utils/index.ts';
import { retentionDays } from '../settings.ts';
import type { Strapi } from '../strapi.ts';
import { eraseFromAudit } from './erase-audit.ts';

export interface AuditMembers {
  readonly audit: Audit;
}

const settingsSchema = z.object({ enabled: z.boolean().default(true), retentionDays });

export async function auditSubsystem(strapi: Strapi): Promise<Subsystem<AuditMembers>> {
  const settings = readSettings(strapi, 'admin.auditLogs', settingsSchema, 'auditLogs in config/admin');
  const audit = new Audit(strapi.db, settings);
  await audit.migrate();
  strapi.content.onChange(({ model, documentId, locale, action }) =>
    audit.recordChange({ uid: model.uid, documentId, locale, action }),
  );
  strapi.content.onErase(eraseFromAudit(strapi.db, audit));

  let pruning: Repeating | undefined;
  return {
    members: { audit },
    listening() {
      pruning = repeat(strapi.log, 'Removing old audit entries', HOUR_MS, () => audit.prune());
    },
    async stop() {
      await audit.close();
      await pruning?.stop();
    },
  };
}
