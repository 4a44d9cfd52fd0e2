import { errors, populateEverything, type Content } from 'mortise-cms/internal';
import { MOST_INVERSE_LINKS } from '../../../shared/content-types.ts';
import { titleField, userNames } from '../names.ts';
import { previewSettings } from '../preview/settings.ts';
import type { OpenDocument } from '../shapes/content.ts';
import { linkFields, markLinkedDrafts, withLinks } from './links.ts';
import { defaultsFor, specsOf } from './specs.ts';
import { singleId, type TypeRequest } from './types.ts';

export interface Address {
  documentId: string | undefined;
  locale: string | undefined;
}

/** The documentId "new" means that there is no document yet. */
export async function addressOf(request: TypeRequest<{ locale?: string | null }>): Promise<Address> {
  const { strapi, model, params, input } = request;
  const named = params.documentId === 'new' ? undefined : params.documentId;
  return {
    documentId: named ?? (model.kind === 'singleType' ? await singleId(request) : undefined),
    locale: model.localized ? (input.locale ?? (await strapi.content.locales()).default) : undefined,
  };
}

export const documentNotFound = (): Error =>
  new errors.NotFoundError('This document does not exist, or has been deleted. Its history can bring it back.');

/**
 * Checks that the locale has no version yet, as `expectedVersion` checks later writes. Call it in the write's
 * transaction.
 */
export async function assertLocaleIsNew({ service }: TypeRequest, at: Address & { documentId: string }): Promise<void> {
  await service.lock(at);
  if (await service.findOne({ ...at, fields: 'id' }))
    throw new errors.ConflictError('Someone else has written this document in the meantime. Nothing was saved.', {
      expectedVersion: null,
    });
}

/**
 * Lists the fields of each grant that covers this document. Reading with one grant alone makes the engine test its condition.
 * This only decides what the form offers: every write is checked again.
 */
async function masksFor(request: TypeRequest, action: Content.Action, address: Address): Promise<Content.Mask[]> {
  const { strapi, guard, model } = request;
  const { documentId, locale } = address;
  const masks: Content.Mask[] = [];
  for (const grant of guard.grants(action, model)) {
    const alone: Content.Guard = { grants: () => [grant] };
    const { mask, locales } = strapi.content.access(model.uid, 'read', alone);
    if (locale && locales && !locales.includes(locale)) continue;
    const params = { filters: { documentId }, locale };
    if (!documentId || !grant.filters || (await strapi.documents.as(alone)(model.uid).count(params))) masks.push(mask);
  }
  return masks;
}

function selectionOf({ strapi, guard, view }: TypeRequest): Content.SelectParams {
  const populate = populateEverything(view, (field) => {
    if (field.kind !== 'relation') return field.name === 'updatedBy';
    if (field.media) return true;
    const fields = linkFields(strapi.content.view(field.target.uid, guard));
    return { fields, limit: field.owningField && MOST_INVERSE_LINKS };
  });
  return { populate, withState: true };
}

async function savedState({ strapi }: TypeRequest, document: Content.Document): Promise<OpenDocument['saved']> {
  const { version, status, others } = document._state!;
  const live = others.find(({ locale, publishedAt }) => publishedAt && locale === (document.locale ?? null));
  const updatedBy = document.updatedBy && (await userNames(strapi)).get(document.updatedBy.id);
  return { version, status, updatedAt: document.updatedAt, updatedBy, publishedAt: live?.publishedAt ?? undefined };
}

function localesOf({ model }: TypeRequest, document: Content.Document | null): OpenDocument['locales'] {
  if (!document || !model.localized) return {};
  const { status, others } = document._state!;
  const drafts = others.filter(({ publishedAt }) => !publishedAt || !model.draftAndPublish);
  return Object.fromEntries([{ locale: document.locale, status }, ...drafts].map((one) => [one.locale, one.status]));
}

/** Loads a document and its form. A locale that does not exist yet starts with the fields that all locales share. */
export async function openDocument(request: TypeRequest, address: Address): Promise<OpenDocument> {
  const { model, view, service } = request;
  const { documentId, locale } = address;
  const find = async (where: string | undefined): Promise<Content.Document | null> =>
    documentId ? service.findOne({ documentId, locale: where, ...selectionOf(request) }) : null;
  const document = await find(locale);
  const source = document ?? (model.localized ? await find('*') : null);
  if (documentId && !source && model.kind !== 'singleType') throw documentNotFound();

  const masks = (action: Content.Action): Promise<Content.Mask[]> =>
    masksFor(request, action, { documentId: document?.documentId, locale });
  const editable = await masks(document ? 'update' : 'create');
  const shown = [...(await masks('read')), ...(document ? [] : editable)];
  const fields = specsOf(view.access, model, { shown, editable });
  const stored = source ? withLinks(view, source) : {};
  await markLinkedDrafts(request, fields, stored);
  const kept = fields.filter(({ name, shared }) => name in stored && (document || shared));
  return {
    documentId: source?.documentId ?? null,
    locale: locale ?? null,
    titleField: titleField(view),
    fields,
    values: { ...defaultsFor(model, fields), ...Object.fromEntries(kept.map(({ name }) => [name, stored[name]])) },
    saved: document && (await savedState(request, document)),
    locales: localesOf(request, source),
    hasLinksToPublish:
      document !== null &&
      model.draftAndPublish &&
      (await request.strapi.content.storage.hasLinksToPublish(model, {
        documentId: document.documentId,
        locale: locale ?? '',
      })),
    hasPreview: previewSettings(request.strapi).handler !== undefined,
    can: {
      save: editable.length > 0,
      publish: model.draftAndPublish && (await masks('publish')).length > 0,
      delete: document !== null && (await masks('delete')).length > 0,
    },
  };
}
