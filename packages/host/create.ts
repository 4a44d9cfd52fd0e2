import { createKernel, type Assembly, type KernelOptions } from '../kernel/index.ts';
import { accessPart } from './parts/access.ts';
import { auditPart } from './parts/audit.ts';
import { contentPart } from './parts/content.ts';
import { cronPart } from './parts/cron.ts';
import { databasePart } from './parts/database.ts';
import { firstTokenPart } from './parts/first-token.ts';
import { mcpPart } from './parts/mcp.ts';
import { operationsPart } from './parts/operations.ts';
import { restPart } from './parts/rest.ts';
import type { Strapi } from './strapi.ts';
import { unsupportedPart } from './unsupported.ts';

/** Makes the `strapi` object from the core packages and the given plugins, and sets the global of that name. */
export function createHost(options: KernelOptions, plugins: Omit<Assembly<Strapi>, 'parts'>): Strapi {
  globalThis.strapi = createKernel<Strapi>(options, {
    parts: [
      unsupportedPart,
      databasePart,
      accessPart,
      contentPart,
      auditPart,
      mcpPart,
      restPart,
      cronPart,
      operationsPart,
      firstTokenPart,
    ],
    ...plugins,
  });
  return globalThis.strapi;
}
