import { errors, type Content, type Core, type Lease, type Leases, type McpCallContext } from 'mortise-cms';
import { PAGE } from '../content-types.ts';
import { settingsOf } from '../settings.ts';
import { currentCall, findPage, guardOf, readPage, type Page, type PageArgs, type PageId } from './lookup.ts';
import { previewUrlFor } from './previews.ts';
import { messageForCaller } from './errors.ts';

export interface EditArgs extends PageArgs {
  expectedVersion?: number;
}

export interface Edited {
  page: Page;
  previewUrl: string | null;
}

const leasesOf = (strapi: Core.Strapi): Leases => strapi.service<Leases>('plugin::leases.leases');

/** A lease shuts others out, so only a caller who may update the page, in some language, gets one. */
export async function takeLease(context: McpCallContext, documentId: string): Promise<Lease> {
  const { strapi } = context;
  const guard = guardOf(context);
  const updatable = strapi.documents.as({ grants: (_action, model) => guard.grants('update', model) });
  if ((await updatable(PAGE).count({ locale: '*', filters: { documentId } })) === 0)
    throw new errors.ForbiddenError('You may not update this page.');
  return leasesOf(strapi).take({ uid: PAGE, documentId }, settingsOf(strapi).leaseSeconds);
}

export const releaseLease = (strapi: Core.Strapi, documentId: string): Promise<void> =>
  leasesOf(strapi).release({ uid: PAGE, documentId });

/** Lists the documents to lease for a write. A page's languages are one document, and share a lease. */
export const leasePageIds = (page: PageId, ...otherIds: string[]): string[] => [
  ...new Set([page.documentId, ...otherIds]),
];

/** Takes or renews the caller's lease on all of the pages and gives null, or takes none and gives a message to return. */
export async function guardPageWrite(
  documentIds: readonly string[],
  what: string,
  title: string | null,
): Promise<string | null> {
  const context = currentCall();
  try {
    const takeAll = async (): Promise<void> => {
      for (const documentId of documentIds) await takeLease(context, documentId);
    };
    await context.strapi.db.transaction(takeAll, { short: true });
    return null;
  } catch (error) {
    return `Error: Could not save ${what} of "${title ?? 'this page'}". ${messageForCaller(error)}`;
  }
}

export async function describeDraft(context: McpCallContext, id: PageId): Promise<Edited> {
  const page = await readPage(context, id);
  return { page, previewUrl: await previewUrlFor(context, page) };
}

/** Gives the version that a write expects: the approved one, or else the one that the agent read. */
export const versionFor = (
  { approvedVersion }: McpCallContext,
  { expectedVersion }: Pick<EditArgs, 'expectedVersion'>,
): number | undefined => (approvedVersion === undefined ? expectedVersion : Number(approvedVersion.split(':')[1]));

/** Finds a page, leases it, and updates its draft with what `change` gives, while nobody else can write it. */
export function editPage(
  context: McpCallContext,
  args: EditArgs,
  change: (page: Page) => Content.Values | Promise<Content.Values>,
): Promise<Edited> {
  async function edit(): Promise<Edited> {
    const page = await findPage(context, args);
    const { documentId, locale } = page;
    await takeLease(context, documentId);
    // An update would bring back a language that was deleted while this call waited for the page.
    const data = await change(await readPage(context, page));
    const expectedVersion = versionFor(context, args);
    await context.documents(PAGE).update({ documentId, locale, data, expectedVersion, merge: true, fields: 'id' });
    return describeDraft(context, page);
  }
  return context.strapi.db.transaction(edit, { short: true });
}

/** As in the content tools, null never erases a field: naming it in `clear` does. */
export const changesOf = (values: Content.Values, clear: readonly string[] = []): Content.Values =>
  Object.fromEntries([
    ...Object.entries(values).filter(([, value]) => value != null),
    ...clear.map((name) => [name, null]),
  ]);
