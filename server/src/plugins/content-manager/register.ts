import type { Core } from 'mortise-cms/internal';
import { registerAllMcpTools } from './mcp/index.ts';
import { idempotencyMigrations } from './services/idempotency.ts';
import { settingsOf } from '../../shared/settings.ts';

export async function register({ strapi }: { strapi: Core.Strapi }): Promise<void> {
  // A mistake in the settings stops the start, not the first call.
  settingsOf(strapi);
  await strapi.db.migrate('content-manager', idempotencyMigrations);
  registerAllMcpTools(strapi);
}
