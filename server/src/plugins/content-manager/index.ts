import type { Core } from 'mortise-cms/internal';
import { bootstrap } from './bootstrap.ts';
import { updateMcpTools } from './mcp/index.ts';
import { register } from './register.ts';
import { services } from './services/index.ts';

/** Gives each content type its MCP tools, and registers the permission actions for content. */
export const contentManager: Core.PluginDefinition = { register, afterRegister: updateMcpTools, bootstrap, services };
