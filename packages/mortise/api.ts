// Every value here must be in docs/api.md, which a test checks. The rest stays in `mortise-cms/internal`.
export { ai, env, errors, factories, z } from '../host/index.ts';
export {
  async,
  contentTypes,
  isDatabaseClientKind,
  policy,
  sanitize,
  setCreatorFields,
  validate,
} from '../host/index.ts';
export { contentAction, currentActor, MCP_USE, newCallId, runAs, SUPER_ADMIN_ONLY } from '../host/index.ts';
export { Ambient, bullets, merged, readSettings, repeat, suggest } from '../host/index.ts';
export { LIMITS, linkedDocuments, planContentTypes, populateEverything } from '../host/index.ts';

export type { Ability, Actor, Caller, Content, Core, Env, Migration, Modules, PermissionInput } from '../host/index.ts';
export type { Components, ContentTypes, PluginComponents, PluginContentTypes } from '../host/index.ts';
export type { DocumentInput, DocumentOf, McpConfig, McpDocuments, McpFileTool } from '../host/index.ts';
export type { McpActionContext, McpCallContext, McpCallResult, McpRequestContext } from '../host/index.ts';
export type {
  McpAuthPolicy,
  McpConnection,
  McpInstructionSection,
  McpPreview,
  McpRevalidation,
  McpView,
} from '../host/index.ts';
export type { Lease, Leases, LeaseTarget } from '../../server/src/index.ts';
