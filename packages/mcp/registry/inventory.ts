import type { McpCapabilityInfo } from '../types/index.ts';
import type { Capability } from './capability.ts';
import type { Catalog } from './catalog.ts';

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
  return [...tools, ...prompts, ...resources];
}
