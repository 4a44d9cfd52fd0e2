// This is `mortise-cms/internal`, for the built-in plugins. It may change in any release.
import { mcpBuilders, type McpBuilders } from '../mcp/index.ts';

export { z } from 'zod';
export { env, isPlaceholderSecret, readSettings, withStrapiWording, type KernelOptions } from '../kernel/index.ts';
export type {
  Attribute,
  AuthState,
  AuthStrategy,
  ComponentSchema,
  ContentTypeSchema,
  Env,
  ListedRoute,
  UploadedFile,
} from '../kernel/index.ts';
export {
  Ambient,
  bcryptCompare,
  bcryptHash,
  bullets,
  createWorkerPool,
  currentActor,
  currentChangeSet,
  currentRequest,
  isExposed,
  errors,
  isId,
  isRecord,
  merged,
  networkOf,
  newCallId,
  outcomeOf,
  outsideChangeSet,
  pacer,
  remember,
  runAs,
  suggest,
  toArray,
  toId,
  type Actor,
} from '../utils/index.ts';
export { ContentReads, documentTag, everyDocumentTag, typeTag } from '../utils/index.ts';
export { DAY_MS, HOUR_MS, MINUTE_MS, repeat, SECOND_MS, type Repeating } from '../utils/index.ts';
export type * as Core from './core.ts';
export type * as Modules from './modules.ts';
export { createHost } from './create.ts';
export { guardExports } from './strapi-compat/unsupported.ts';
export { linkedDocuments } from './linked-documents.ts';
export { planContentTypes } from './plan-schemas.ts';
export { defineContent } from './subsystems/content.ts';
export { async, isDatabaseClientKind, policy, setCreatorFields } from './strapi-compat/utils/basics.ts';
export { contentTypes } from './strapi-compat/utils/content-types.ts';
export * as strapiUtils from './strapi-compat/utils/index.ts';
export type { Components, ContentTypes, PluginComponents, PluginContentTypes } from './typed/schemas.ts';
export type { DocumentInput, DocumentOf } from './typed/service.ts';
export * from './strapi-compat/content-api.ts';
export { choosePermissions, connectCommand, MCP_USE, SUPER_ADMIN_ONLY, inactiveReason } from '../access/index.ts';
export type {
  Ability,
  ActionAttributes,
  AdminToken,
  Caller,
  ContentApiCaller,
  ContentApiToken,
  ConditionAttributes,
  DefaultGrants,
  Permission,
  PermissionChoice,
  PermissionInput,
  User,
} from '../access/index.ts';
export { AUDIT_STATUSES, auditStatusOf, type AuditEntry, type AuditFilter, type AuditStatus } from '../audit/index.ts';
export type * as Content from '../content/index.ts';
export {
  Aliases,
  allowsPath,
  frozenCopyOf,
  contentAction,
  changedFields,
  defaultsOf,
  differenceOf,
  FILE_UID,
  FILTER_OPERATORS,
  FOLDER_UID,
  hashPasswordsFirst,
  itemsOf,
  LIMITS,
  maskOf,
  modelOfItem,
  decodeNames,
  decodePopulate,
  populateEverything,
  PUBLICATION_FILTERS,
  referencesIn,
  referenceTo,
  roundedNumberIn,
  SCALARS,
  storageOf,
  surelyAllows,
  targetOf,
} from '../content/index.ts';
export {
  JOB_STATES,
  type BatchedJob,
  type Batches,
  type Job,
  type JobSummary,
  type RunningJob,
} from '../database/index.ts';
export { foldCase, quoteName, type Database, type Migration } from '../database/index.ts';
export { entryEventName, entryEventPayload, type EntryEvent } from './strapi-compat/entry-events.ts';
export { contentApiStrategy, limitedDocuments, type RowLimits } from '../rest/index.ts';
export { canReadDrafts, checkLocale, guardsOf, inverseLinkLimit, type Guards } from '../rest/index.ts';
export { continueAsJob } from '../mcp/index.ts';
export { canReadField, canWriteField, readableTypes } from '../rest/index.ts';
export type * from '../mcp/index.ts';
export { viewCspSchema } from '../mcp/index.ts';

export const ai: { readonly mcp: McpBuilders } = { mcp: mcpBuilders };
