import { LONGEST_TIMEOUT_MS } from '../../utils/index.ts';

/** A gateway needs no grant, since it adds no power. */
const GATEWAY = { domain: 'tools', permissions: [] } as const;

export const LOOKUP_TOOL = { ...GATEWAY, kind: 'read', annotations: { openWorldHint: false } } as const;

/** Each call inside has a deadline of its own. */
export const CALLING_TOOL = { ...GATEWAY, timeoutMs: LONGEST_TIMEOUT_MS, changeSet: true } as const;

/** A reply holds no more schemas, signatures or results than fit in this, since common clients cut longer ones. */
export const REPLY_BYTES = 35_000;
