export { mcpBuilders, type McpBuilders } from './builders.ts';
export { MCP_APPROVE, TABLE as HELD_CALLS_TABLE } from './gate/held-calls.ts';
export { continueAsJob } from './background/continue-as-job.ts';
export type { StoredCall } from './background/tool-jobs.ts';
export { noteActionWrite } from './dispatch/revalidation.ts';
export { NO_OUTPUT_SCHEMA } from './check.ts';
export { createMcp, type McpRuntime } from './service.ts';
export { viewCspSchema } from './views/definition.ts';
export type * from './types/index.ts';
