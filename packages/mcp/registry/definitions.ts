import { UriTemplate } from '@modelcontextprotocol/sdk/shared/uriTemplate.js';
import picomatch from 'picomatch';
import { toSchema, type Schema } from '../schemas/schema.ts';
import type * as Mcp from '../types/index.ts';
import {
  ensure,
  ensureFunction,
  isText,
  toCapability,
  toPolicies,
  type AccessRule,
  type Capability,
} from './capability.ts';

export interface Prompt extends Capability {
  readonly definition: Mcp.McpPromptDefinition<Mcp.McpCustomSchema | undefined>;
  readonly input: Schema | undefined;
}

export interface Resource extends Capability {
  readonly definition: Mcp.McpResourceDefinition;
  readonly href: string;
}

export interface ResourceTemplate extends Capability {
  readonly definition: Mcp.McpResourceTemplateDefinition;
  readonly template: UriTemplate;
}

export interface Action {
  readonly access: AccessRule;
  readonly input: Schema | undefined;
  readonly handler: (input: unknown, context: Mcp.McpActionContext) => unknown;
}

export interface Section extends Mcp.McpInstructionSection {
  readonly owner: string;
  readonly order: number;
  readonly concerns: ((tool: string) => boolean) | undefined;
}

export function toPrompt(definition: Prompt['definition'], owner: string): Prompt {
  ensure(/^[\w.-]{1,128}$/.test(definition.name), 'A name is 1 to 128 letters, digits, dots, underscores and hyphens.');
  ensure(isText(definition.description), 'It needs a "description".');
  ensureFunction(definition.createHandler, 'createHandler');
  const input = definition.argsSchema && toSchema(definition.argsSchema, 'input');
  return { ...toCapability(definition, owner), definition, input };
}

export function toResource(definition: Mcp.McpResourceDefinition, owner: string): Resource {
  ensure(URL.canParse(definition.uri), '"uri" must be absolute, like "shop://style-guide".');
  ensureFunction(definition.createHandler, 'createHandler');
  return { ...toCapability(definition, owner), definition, href: new URL(definition.uri).href };
}

export function toResourceTemplate(definition: Mcp.McpResourceTemplateDefinition, owner: string): ResourceTemplate {
  ensure(UriTemplate.isTemplate(definition.uriTemplate), '"uriTemplate" needs a variable, as in "shop://items/{id}".');
  ensureFunction(definition.createHandler, 'createHandler');
  return { ...toCapability(definition, owner), definition, template: new UriTemplate(definition.uriTemplate) };
}

export function toAction({ permissions, inputSchema, handler }: Mcp.McpActionDefinition): Action {
  ensureFunction(handler, 'handler');
  return {
    access: { needs: 'all', permissions: toPolicies(permissions, 'permissions') },
    input: inputSchema && toSchema(inputSchema, 'input'),
    handler: handler as Action['handler'],
  };
}

export function toSection(section: Mcp.McpInstructionSection, owner: string): Section {
  const { body, order = 200, requiresTools } = section;
  ensure(typeof body === 'string' || typeof body === 'function', '"body" must be text or a function.');
  return { ...section, owner, order, concerns: requiresTools && picomatch([...requiresTools]) };
}
