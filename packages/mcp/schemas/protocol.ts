import type * as Protocol from '@modelcontextprotocol/sdk/types.js';

let loading: Promise<typeof Protocol> | undefined;

/** The SDK's schemas of the protocol. They take megabytes to build, which a server without MCP clients is spared. */
export const protocol = (): Promise<typeof Protocol> => (loading ??= import('@modelcontextprotocol/sdk/types.js'));
