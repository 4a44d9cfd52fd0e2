// A content tool's preview names documents by id and differences by path. The panel shows them by name and by field.
import { z, type Content, type McpHeldCall } from 'mortise-cms/internal';
import { displayName, slugOf } from '../../shared/content-types.ts';
import { findTool, visibleCall, type VisibleCall } from './call-values.ts';
import { Differences, populateForComparison } from './difference/fields.ts';
import { addTitles } from './difference/links.ts';
import { setName, titleField, titleOf } from './names.ts';
import type { PanelRequest } from './route.ts';
import type { HeldChange, HeldDocument } from './shapes/activity.ts';
import type { UsedBy } from './shapes/uses.ts';

const address = z.object({ type: z.string(), documentId: z.string().optional(), locale: z.string().optional() });
const difference = z.object({ path: z.string(), before: z.unknown(), after: z.unknown() });
const other = address.extend({ documentId: z.string(), action: z.string(), changedFields: z.array(z.string()) });

/** A plugin's preview can be anything. One that has more than this is shown whole. */
const documentPreview = z.strictObject({
  ...address.shape,
  changes: z.array(difference),
  alsoChanges: z.array(other).optional().catch(undefined),
  andMore: z.unknown().optional(),
  usedBy: z
    .custom<UsedBy>((value) => Array.isArray((value as UsedBy).documents))
    .optional()
    .catch(undefined),
});

const modelOf = ({ strapi }: PanelRequest, slug: string | undefined): Content.Model | undefined =>
  strapi.content.contentTypes().find(({ uid }) => slugOf(uid) === slug);

const visible = (request: PanelRequest, held: McpHeldCall): Promise<VisibleCall> =>
  visibleCall(request, { ...held, tool: findTool(request.strapi, held.tool), isOwn: false });

/** The admin may decide on a call whose document they cannot read. */
const readDocument = async (
  { documents }: PanelRequest,
  uid: string,
  { documentId, locale }: z.output<typeof address>,
  params: Content.SelectParams,
): Promise<Content.Document | null> =>
  documentId === undefined
    ? null
    : documents(uid)
        .findOne({ documentId, locale, ...params })
        .catch(() => null);

/** Names the document that a call would change. A new one goes by the title that it would get. */
export async function heldDocument(request: PanelRequest, held: McpHeldCall): Promise<HeldDocument | undefined> {
  const { data } = address.safeParse(held.change);
  const model = modelOf(request, data?.type);
  if (!data || !model) return undefined;
  const view = request.strapi.content.view(model.uid, request.guard);
  const fields = titleField(view);
  async function planned(): Promise<Content.Values> {
    const preview = documentPreview.safeParse((await visible(request, held)).change).data;
    return { [fields]: preview?.changes.find(({ path }) => path === fields)?.after };
  }
  const title = titleOf(view, (await readDocument(request, model.uid, data, { fields })) ?? (await planned()));
  return { uid: model.uid, typeName: displayName(model), documentId: data.documentId, locale: data.locale, title };
}

export async function heldChange(request: PanelRequest, held: McpHeldCall): Promise<HeldChange> {
  const { args, change, hasHiddenValues } = await visible(request, held);
  const { data } = documentPreview.safeParse(change);
  const model = modelOf(request, data?.type);
  if (!data || !model) {
    const changeSet = held.tool.endsWith('_change_set') ? await setName(request, Object(held.args).id) : undefined;
    // The review page shows a set better than its preview, which has only ids.
    return { args, preview: changeSet ? undefined : change, hasHiddenValues, changeSet };
  }
  const populate = populateForComparison(request.strapi.content.view(model.uid, request.guard), true);
  const document = await readDocument(request, model.uid, data, { populate });
  const others = (data.alsoChanges ?? []).flatMap(({ type, ...rest }) => {
    const changed = modelOf(request, type);
    return changed ? { ...rest, uid: changed.uid, typeName: displayName(changed) } : [];
  });
  return {
    args,
    hasHiddenValues,
    fields: await new Differences(request).ofPaths(model.uid, data.changes, document),
    alsoChanges: await addTitles(request, others),
    andMore: data.andMore === true,
    usedBy: data.usedBy,
  };
}
