import type * as Protocol from '@modelcontextprotocol/sdk/types.js';

let loading: Promise<typeof Protocol> | undefined;

/** Loads the SDK's protocol schemas on first use, since they take megabytes to build. */
export const protocol = (): Promise<typeof Protocol> => (loading ??= import('@modelcontextprotocol/sdk/types.js'));
