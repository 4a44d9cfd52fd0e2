import { createKernel, type Assembly, type KernelOptions } from '../kernel/index.ts';
import { accessSubsystem } from './subsystems/access.ts';
import { auditSubsystem } from './subsystems/audit.ts';
import { contentSubsystem } from './subsystems/content.ts';
import { cronSubsystem } from './subsystems/cron.ts';
import { databaseSubsystem } from './subsystems/database.ts';
import { firstTokenSubsystem } from './subsystems/first-token.ts';
import { jobsSubsystem } from './subsystems/jobs.ts';
import { mcpSubsystem } from './subsystems/mcp.ts';
import { operationsSubsystem } from './subsystems/operations.ts';
import { restSubsystem } from './subsystems/rest.ts';
import type { Strapi } from './strapi.ts';
import { compatSubsystem } from './strapi-compat/members.ts';
import { unsupportedSubsystem } from './strapi-compat/unsupported.ts';

/** Makes the `strapi` object from the core packages and the given plugins, and sets the global of that name. */
export function createHost(options: KernelOptions, plugins: Omit<Assembly<Strapi>, 'subsystems'>): Strapi {
  globalThis.strapi = createKernel<Strapi>(options, {
    subsystems: [
      unsupportedSubsystem,
      databaseSubsystem,
      accessSubsystem,
      contentSubsystem,
      compatSubsystem,
      auditSubsystem,
      jobsSubsystem,
      mcpSubsystem,
      restSubsystem,
      cronSubsystem,
      operationsSubsystem,
      firstTokenSubsystem,
    ],
    ...plugins,
  });
  return globalThis.strapi;
}
