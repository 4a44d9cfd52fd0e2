import { merged, type Content } from 'mortise-cms/internal';
import type { Address, Desk } from './desk.ts';
import { documentReply, type DocumentReply } from './presenting.ts';
import { readVersion } from './reading.ts';
import { select } from './selection.ts';
import type { Write } from './write.ts';

export interface WorkflowArgs extends Address {
  expectedVersion?: number;
  discardDraft?: boolean;
}

interface Target {
  documentId: string;
  locale: string | undefined;
  expectedVersion: number | undefined;
}

async function targetOf(desk: Desk, action: Content.Action, args: WorkflowArgs): Promise<Target> {
  const locale = await desk.locale([action], args.locale);
  return { documentId: await desk.documentId(args), locale, expectedVersion: args.expectedVersion };
}

async function act(
  desk: Desk,
  method: 'publish' | 'unpublish' | 'discardDraft' | 'delete',
  target: Target,
  fields?: string[],
): Promise<DocumentReply> {
  const selection = select(desk, { fields });
  const [entry] = (await desk.documents[method](merged(selection.params, target))).entries;
  if (!entry) throw desk.notFound(target, method === 'unpublish' || method === 'discardDraft' ? 'published' : '');
  return documentReply(desk, selection, entry);
}

export async function planPublish(desk: Desk, args: WorkflowArgs): Promise<Write> {
  const target = await targetOf(desk, 'publish', args);
  return { desk, ...target, changes: 'published', shows: 'published', run: () => act(desk, 'publish', target) };
}

export async function planDiscard(desk: Desk, args: WorkflowArgs): Promise<Write> {
  const target = await targetOf(desk, 'update', args);
  return { desk, ...target, changes: 'draft', shows: 'draft', run: () => act(desk, 'discardDraft', target) };
}

/** Its reply shows the draft that remains. */
export async function planUnpublish(desk: Desk, args: WorkflowArgs): Promise<Write> {
  const target = await targetOf(desk, 'publish', args);
  const { documentId, locale } = target;
  async function unpublish(): Promise<DocumentReply> {
    if (args.discardDraft) await act(desk, 'discardDraft', target, ['id']);
    // Discarding has checked the version, and moved it on.
    const expectedVersion = args.discardDraft ? undefined : target.expectedVersion;
    await act(desk, 'unpublish', { ...target, expectedVersion }, ['id']);
    return (await readVersion(desk, documentId, { locale })) ?? { data: { documentId } };
  }
  const run = (): Promise<DocumentReply> => desk.strapi.db.transaction(unpublish, { short: true });
  // That the live version goes is plain from the call. What a discarded draft loses is not.
  return { desk, ...target, changes: args.discardDraft ? 'draft' : 'published', shows: 'draft', run };
}

export async function planDelete(desk: Desk, args: WorkflowArgs): Promise<Write> {
  const target = await targetOf(desk, 'delete', args);
  async function run(): Promise<DocumentReply> {
    const { meta } = await act(desk, 'delete', target, ['id']);
    const others = meta?.availableLocales.map(({ locale }) => locale).join(', ');
    const remaining = others ? ` It still exists in these locales: ${others}.` : '';
    return { data: {}, note: `Deleted. list_revisions and restore_revision can bring it back.${remaining}` };
  }
  return { desk, ...target, changes: 'draft', shows: undefined, run };
}
