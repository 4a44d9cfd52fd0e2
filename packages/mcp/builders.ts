import { askForInput, jsonResult, reply, withMeta } from './results.ts';
import type {
  McpActionDefinition,
  McpInstructionSection,
  McpPromptDefinition,
  McpResourceDefinition,
  McpResourceTemplateDefinition,
  McpRouterDefinition,
  McpSchema,
  McpSchemaOrShape,
  McpShortToolDefinition,
  McpToolDefinition,
} from './types/index.ts';

/** Each `define` function gives back its argument. It is there so that types are inferred from the schemas. */
export interface McpBuilders {
  defineTool<Output extends McpSchema, Input extends McpSchema | undefined = undefined>(
    this: void,
    tool: McpToolDefinition<Input, Output>,
  ): McpToolDefinition<Input, Output>;
  defineTool<
    Input extends McpSchemaOrShape | undefined = undefined,
    Output extends McpSchemaOrShape | undefined = undefined,
  >(
    this: void,
    tool: McpShortToolDefinition<Input, Output>,
  ): McpShortToolDefinition<Input, Output>;
  defineRouter: <Inputs>(router: McpRouterDefinition<Inputs>) => McpRouterDefinition<Inputs>;
  definePrompt: <Args extends McpSchema | undefined = undefined>(
    prompt: McpPromptDefinition<Args>,
  ) => McpPromptDefinition<Args>;
  defineResource: (resource: McpResourceDefinition) => McpResourceDefinition;
  defineResourceTemplate: (template: McpResourceTemplateDefinition) => McpResourceTemplateDefinition;
  defineAction: <Input extends McpSchemaOrShape | undefined = undefined>(
    action: McpActionDefinition<Input>,
  ) => McpActionDefinition<Input>;
  defineInstructions: (section: McpInstructionSection) => McpInstructionSection;
  reply: typeof reply;
  jsonResult: typeof jsonResult;
  withMeta: typeof withMeta;
  askForInput: typeof askForInput;
}

const same = <Definition>(definition: Definition): Definition => definition;

export const mcpBuilders: McpBuilders = {
  defineTool: same,
  defineRouter: same,
  definePrompt: same,
  defineResource: same,
  defineResourceTemplate: same,
  defineAction: same,
  defineInstructions: same,
  reply,
  jsonResult,
  withMeta,
  askForInput,
};
