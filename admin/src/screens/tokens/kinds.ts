export interface TokenKind {
  api: '/tokens' | '/api-tokens';
  page: string;
  /** This is the prefix of its permission actions. */
  area: string;
  purpose: string;
}

export const AGENTS: TokenKind = {
  api: '/tokens',
  page: '/tokens',
  area: 'admin::admin-tokens',
  purpose: 'An agent token connects an AI client over MCP. It can never do more than its owner.',
};

export const CONTENT_API: TokenKind = {
  api: '/api-tokens',
  page: '/tokens/api',
  area: 'admin::api-tokens',
  purpose: 'A Content API token lets a site or an app call the REST API.',
};

export const PRESETS: Record<string, { label: string; summary: string }> = {
  'read-only': { label: 'Read-only', summary: 'Reads content and media. Changes nothing.' },
  proposer: { label: 'Proposer', summary: 'Proposes any change. Nothing is live until a person merges it.' },
  editor: { label: 'Editor', summary: 'Writes and uploads without review. Cannot publish or delete.' },
  publisher: { label: 'Publisher', summary: 'Also publishes, unpublishes and deletes, without review.' },
};

export const API_TYPES = {
  'read-only': { label: 'Read-only', summary: 'Finds every type, drafts included.' },
  'full-access': { label: 'Full access', summary: 'Reads, writes and deletes everything.' },
  custom: { label: 'Custom', summary: 'Only the actions that you choose.' },
};
