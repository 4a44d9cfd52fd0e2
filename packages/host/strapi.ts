import type { Kernel } from '../kernel/index.ts';
import type { CompatMembers } from './strapi-compat/members.ts';
import type { AccessMembers } from './subsystems/access.ts';
import type { AuditMembers } from './subsystems/audit.ts';
import type { ContentMembers } from './subsystems/content.ts';
import type { CronMembers } from './subsystems/cron.ts';
import type { DatabaseMembers } from './subsystems/database.ts';
import type { JobMembers } from './subsystems/jobs.ts';
import type { McpMembers } from './subsystems/mcp.ts';
import type { OperationsMembers } from './subsystems/operations.ts';
import type { RestMembers } from './subsystems/rest.ts';
import type { TypedDocuments } from './typed/service.ts';

/** Apps and plugins know this object as `strapi`. */
export interface Strapi
  extends
    Kernel,
    DatabaseMembers,
    AccessMembers,
    Omit<ContentMembers, 'documents'>,
    CompatMembers,
    AuditMembers,
    JobMembers,
    McpMembers,
    RestMembers,
    CronMembers,
    OperationsMembers {
  readonly documents: TypedDocuments;
}

declare global {
  var strapi: Strapi;
}
