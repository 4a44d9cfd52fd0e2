import picomatch from 'picomatch';
import { suggest } from '../../utils/index.ts';
import type { McpApprovalLevel, McpCapabilityInfo, McpChangeSets, McpConfig } from '../types/index.ts';
import { declaredTools } from '../views/definition.ts';
import { isMerge, type Capability } from './capability.ts';
import { DefinitionMap } from './definition-map.ts';
import {
  toAction,
  toPrompt,
  toResource,
  toResourceTemplate,
  toSection,
  type Action,
  type Prompt,
  type Resource,
  type ResourceTemplate,
  type Section,
} from './definitions.ts';
import { ScriptNames } from './script-names.ts';
import { toTool, type Operation, type Tool } from './tool.ts';

export class Registry {
  readonly tools = new DefinitionMap('tool', 'name', toTool);
  readonly prompts = new DefinitionMap('prompt', 'name', toPrompt);
  readonly resources = new DefinitionMap('resource', 'name', toResource);
  readonly templates = new DefinitionMap('resource template', 'name', toResourceTemplate);
  readonly actions = new DefinitionMap('action', 'name', toAction);
  readonly sections = new DefinitionMap('instruction section', 'id', toSection);
  readonly schemaInputs: (() => unknown)[] = [];
  changeSets: McpChangeSets | undefined;
}

/** A pattern that matches nothing is refused, since a typo would leave open what the admin meant to close. */
function matcher(patterns: readonly string[], names: readonly string[], setting: string): (name: string) => boolean {
  const tests = patterns.map((pattern) => {
    const matches = picomatch(pattern);
    if (names.some((name) => matches(name))) return matches;
    throw new Error(
      `mcp.${setting} in config/server has "${pattern}", which matches nothing. ${suggest(pattern, names)}`,
    );
  });
  return (name) => tests.some((matches) => matches(name));
}

/** An approval rule can name an operation by any of these words. */
function approvalNames({ name, action, kind, liveWrite, sessionOnly, isGateway }: Operation): string[] {
  // What a gateway calls is held by its own rules, and nobody should be asked twice.
  if (isGateway) return [name];
  return [
    name,
    ...(action ? [action] : []),
    ...(kind === 'publish' ? ['publish'] : []),
    ...(kind === 'publish' || liveWrite ? ['live'] : []),
    ...(kind === 'read' || sessionOnly ? [] : ['write']),
  ];
}

/** Holds everything that is served, once registration has ended and the configuration is applied. */
export class Catalog {
  readonly tools: ReadonlyMap<string, Tool>;
  readonly scriptNames: ScriptNames;
  readonly prompts: ReadonlyMap<string, Prompt>;
  /** The keys are URIs. */
  readonly resources = new Map<string, Resource>();
  /** These tools have a view that is served for them. The keys are the views' URIs. */
  readonly views = new Map<string, Tool>();
  /** The view of each tool may call these tools. */
  readonly viewTools: ReadonlyMap<string, ReadonlySet<string>>;
  readonly templates: readonly ResourceTemplate[];
  readonly capabilities: readonly Capability[];
  readonly actions: ReadonlyMap<string, Action>;
  readonly sections: readonly Section[];
  readonly schemaInputs: readonly (() => unknown)[];
  readonly changeSets: McpChangeSets | undefined;
  readonly hasBackgroundTools: boolean;
  readonly approvalLevels = new Map<Operation, McpApprovalLevel>();
  /** The values say why a capability is disabled. */
  readonly disabled = new Map<Capability, string>();

  constructor(registry: Registry, config: McpConfig, isDevMode: boolean) {
    this.tools = registry.tools.resolve();
    this.scriptNames = new ScriptNames([...this.tools.keys()]);
    this.prompts = registry.prompts.resolve();
    this.templates = [...registry.templates.resolve().values()];
    this.actions = registry.actions.resolve();
    this.schemaInputs = registry.schemaInputs;
    this.changeSets = registry.changeSets;
    for (const resource of registry.resources.resolve().values()) this.#addResource(resource);
    for (const tool of this.tools.values()) if (tool.view?.source) this.#addView(tool, new URL(tool.view.uri).href);
    this.viewTools = declaredTools(this.tools);

    const sections = registry.sections.resolve();
    const excluded = matcher(
      config.excludeInstructionSections ?? [],
      [...sections.keys()],
      'excludeInstructionSections',
    );
    this.sections = [...sections.values()].filter(({ id }) => !excluded(id)).sort((a, b) => a.order - b.order);

    const operations = [...this.tools.values()].flatMap((tool) => tool.operations);
    this.hasBackgroundTools = operations.some(({ background }) => background);
    this.capabilities = [...operations, ...this.prompts.values(), ...this.resources.values(), ...this.templates];
    for (const capability of this.capabilities)
      if (capability.devModeOnly && !isDevMode)
        this.disabled.set(capability, 'It is served only by "mortise develop".');
    this.#checkDispatches();
    this.#trim(operations, config);
    this.#applyDomains(operations, config);
  }

  asksConfirmation(operations: readonly Operation[]): boolean {
    // A merge takes over the approvals of the changes in it.
    if (operations.some(isMerge)) return [...this.approvalLevels.values()].includes('confirm');
    return operations.some((operation) => this.approvalLevels.get(operation) === 'confirm');
  }

  #addResource(resource: Resource): void {
    const other = this.resources.get(resource.href);
    if (other)
      throw new Error(`The MCP resources "${other.name}" and "${resource.name}" share a URI. Give each its own.`);
    this.resources.set(resource.href, resource);
  }

  #addView(tool: Tool, href: string): void {
    const other = this.resources.get(href) ?? this.views.get(href);
    if (other)
      throw new Error(`The view of "${tool.name}" and "${other.name}" share the URI ${href}. Give each its own.`);
    this.views.set(href, tool);
  }

  #checkDispatches(): void {
    for (const { info } of this.tools.values()) {
      const unknown = info.dispatches.find((name) => !this.actions.has(name));
      if (unknown !== undefined)
        throw new Error(
          `The MCP tool "${info.name}" of "${info.owner}" dispatches "${unknown}", which is not a registered action. ` +
            suggest(unknown, [...this.actions.keys()]),
        );
    }
  }

  #trim(operations: readonly Operation[], { include, exclude = [] }: McpConfig): void {
    const names = [...this.tools.keys()];
    const included = include ? matcher(include, names, 'include') : () => true;
    const excluded = matcher(exclude, names, 'exclude');
    for (const operation of operations) {
      if (!included(operation.name)) this.disabled.set(operation, 'mcp.include does not name it.');
      if (excluded(operation.name)) this.disabled.set(operation, 'mcp.exclude names it.');
    }
  }

  #applyDomains(operations: readonly Operation[], { domains = {} }: McpConfig): void {
    const all = this.capabilities;
    const known = [...new Set(all.map(({ domain }) => domain))];
    for (const [pattern, { enabled = true, approval = {} }] of Object.entries(domains)) {
      const inDomain = matcher([pattern], known, 'domains');
      for (const capability of enabled ? [] : all.filter(({ domain }) => inDomain(domain)))
        this.disabled.set(capability, `The domain "${capability.domain}" is disabled in mcp.domains.`);
      const members = operations.filter(({ domain }) => inDomain(domain));
      const names = [...new Set(['write', 'publish', 'live', ...members.flatMap(approvalNames)])];
      for (const [rule, level] of Object.entries(approval)) {
        const matches = matcher([rule], names, `domains.${pattern}.approval`);
        for (const operation of members)
          if (approvalNames(operation).some(matches) && this.approvalLevels.get(operation) !== 'admin')
            this.approvalLevels.set(operation, level);
      }
    }
  }
}

type Details = Pick<McpCapabilityInfo, 'type' | 'description' | 'action' | 'uri' | 'approval'>;

export function inventoryOf(catalog: Catalog): McpCapabilityInfo[] {
  const describe = (capability: Capability, details: Details): McpCapabilityInfo => {
    const { name, owner, domain, kind, access } = capability;
    return { name, owner, domain, kind, ...access, disabled: catalog.disabled.get(capability), ...details };
  };
  const tools = [...catalog.tools.values()].flatMap(({ operations, isRouter }) =>
    operations.map((operation) =>
      describe(operation, {
        type: 'tool',
        description: operation.description,
        action: isRouter ? operation.action : undefined,
        approval: catalog.approvalLevels.get(operation),
      }),
    ),
  );
  const prompts = [...catalog.prompts.values()].map((prompt) =>
    describe(prompt, { type: 'prompt', description: prompt.definition.description }),
  );
  const resources = [...catalog.resources.values(), ...catalog.templates].map((resource) => {
    const { definition } = resource;
    const uri = 'uri' in definition ? definition.uri : definition.uriTemplate;
    return describe(resource, { type: 'resource', description: definition.metadata?.description ?? '', uri });
  });
  const views = [...catalog.views.values()].map(({ name, operations, view }) => ({
    ...describe(operations[0]!, { type: 'resource', description: `Shows the result of ${name}.`, uri: view!.uri }),
    kind: 'read' as const,
  }));
  return [...tools, ...prompts, ...resources, ...views];
}
