/** Each address is absolute if `server.url` is, and otherwise a path on the panel's own host. */
export interface Addresses {
  isMcpEnabled: boolean;
  endpoints: { path: string; url: string }[];
  contentApi: string;
}

export interface Capability {
  type: 'tool' | 'prompt' | 'resource';
  name: string;
  description: string;
  owner: string;
  domain: string;
  kind: string;
  action?: string;
  uri?: string;
  needs: 'any' | 'all';
  permissions: readonly { action: string; subject?: string }[];
  approval?: string;
  disabled?: string;
}

export interface SeenTool {
  name: string;
  isReadOnly: boolean;
}

export interface GateReport {
  steps: { step: string; passed: boolean; reason: string }[];
  allowed: boolean;
  action?: string;
  approval?: string;
}

export interface Trial {
  gate: GateReport[];
  /** Absent when the caller cannot see the tool. */
  inputSchema?: { properties?: Record<string, unknown>; required?: readonly string[] };
}

export interface Run {
  gate: GateReport[];
  isError: boolean;
  output: unknown;
  durationMs: number;
}

export interface HeldCall {
  id: string;
  tool: string;
  endpoint: string;
  tokenName: string | null;
  owner?: string;
  args: unknown;
  change: unknown;
  /** Values that the admin may not read are replaced in `args` and `change`. */
  hasHiddenValues: boolean;
  /** Of the document that it would change. */
  title?: string;
  createdAt: string;
  expiresAt: string;
}
