// This is `mortise-cms/internal`, for the built-in plugins. It may change in any release.
export { z } from 'zod';
export { env, readSettings } from '../kernel/index.ts';
export type { Attribute, ComponentSchema, ContentTypeSchema, Env, UploadedFile } from '../kernel/index.ts';
export {
  Ambient,
  bullets,
  currentActor,
  errors,
  isRecord,
  merged,
  networkOf,
  newCallId,
  outcomeOf,
  remember,
  runAs,
  suggest,
  toArray,
  type Actor,
} from '../utils/index.ts';
export { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../utils/index.ts';
export type * as Core from './core.ts';
export type * as Modules from './modules.ts';
export { createHost } from './create.ts';
export type { KernelOptions } from '../kernel/index.ts';
export { guardExports } from './strapi-compat/unsupported.ts';
export { linkedDocuments } from './linked-documents.ts';
export { planContentTypes } from './plan-schemas.ts';
export { defineContent } from './subsystems/content.ts';
export { async, contentTypes, isDatabaseClientKind, policy, setCreatorFields } from './strapi-compat/utils.ts';
export type { Components, ContentTypes, PluginComponents, PluginContentTypes } from './typed/schemas.ts';
export type { DocumentInput, DocumentOf } from './typed/service.ts';
export * from './exports/access.ts';
export * from './exports/audit.ts';
export * from './exports/content.ts';
export * from './exports/mcp.ts';
export * from './strapi-compat/content-api.ts';
