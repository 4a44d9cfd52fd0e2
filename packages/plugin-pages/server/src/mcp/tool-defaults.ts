import type { McpCallContext, McpPreview } from 'mortise-cms';
import { PAGE_PERMISSIONS } from '../content-types.ts';
import { describeDraft } from '../services/editing.ts';
import { findPage, type PageArgs } from '../services/lookup.ts';

/** The content tools reach the same pages, so a scope or an approval rule has to cover both sets to mean anything. */
const domain = 'content';
const { read, update } = PAGE_PERMISSIONS;

export const READ = { domain, kind: 'read', changeSet: true, permissions: [read] } as const;
export const WRITE = {
  domain,
  kind: 'write',
  transactional: true,
  changeSet: true,
  permissions: [read, update],
} as const;

/** Whoever approves a write to one page sees its draft, and the approval lapses if that changes. */
export const PAGE_WRITE = {
  ...WRITE,
  action: 'update',
  async preview(args: PageArgs, context: McpCallContext): Promise<McpPreview> {
    const page = await findPage(context, args);
    return { change: await describeDraft(context, page), version: `${page.documentId}:${page.version}` };
  },
} as const;
