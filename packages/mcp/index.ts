export { mcpBuilders, type McpBuilders } from './builders.ts';
export { MCP_APPROVE, TABLE as HELD_CALLS_TABLE } from './gate/held-calls.ts';
export { NO_OUTPUT_SCHEMA } from './check.ts';
export { createMcp, type McpRuntime } from './service.ts';
export type * from './types/index.ts';
