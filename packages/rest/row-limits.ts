// Applies the limits of a caller who may use only some documents of a type, such as a member's own.
import {
  typeOfBranch,
  type Content,
  type DocumentService,
  type Guard,
  type Model,
  type Values,
} from '../content/index.ts';
import type { AuthState } from '../kernel/index.ts';
import { isRecord, remember } from '../utils/index.ts';
import type { Host } from './host.ts';
import { targetModels } from './strapi-compat/prune-query.ts';

export interface RowLimits {
  /** It restricts rows alone. Types, private fields and drafts are checked as for any caller. */
  guard: Guard;
  /** Gives the values that a new document of this type, or a new locale of one, gets, whatever the caller sent. */
  valuesOfNew(uid: string): Values | undefined;
}

/** A strategy puts the limits in `ctx.state.auth`. */
export type LimitedAuth = Partial<AuthState> & { rowLimits?: RowLimits };

export const currentRowLimits = (strapi: Host): RowLimits | undefined =>
  (strapi.requestContext.get()?.state.auth as LimitedAuth | undefined)?.rowLimits;

async function addsLocale(
  content: Content,
  uid: string,
  { documentId, locale }: Parameters<DocumentService['update']>[0],
): Promise<boolean> {
  if (!content.model(uid).localized) return false;
  const where = { documentId, locale: locale || (await content.locales()).default };
  return (await content.query(uid).count({ where })) === 0;
}

/** Gives the document service, within the row limits of the current request if it has any. */
export function limitedDocuments(strapi: Host, uid: string): DocumentService {
  const limits = currentRowLimits(strapi);
  if (!limits) return strapi.documents(uid);
  const documents = strapi.documents.as(limits.guard)(uid);
  return {
    ...documents,
    create: (params) => documents.create({ ...params, data: { ...params.data, ...limits.valuesOfNew(uid) } }),
    async update(params) {
      const values = limits.valuesOfNew(uid);
      const isNewRow = values && (await addsLocale(strapi.content, uid, params));
      return documents.update(isNewRow ? { ...params, data: { ...params.data, ...values } } : params);
    },
  };
}

type IsHidden = (model: Model, id: number) => boolean;

function without(models: readonly Model[], value: unknown, isHidden: IsHidden): unknown {
  if (Array.isArray(value)) return value.map((item) => without(models, item, isHidden)).filter((item) => item !== null);
  if (!isRecord(value)) return value;
  const model = models.find(({ uid }) => uid === (value.__component ?? value.__type)) ?? models[0]!;
  // A document without the id of its row cannot be shown to be the caller's.
  if ((value.id ?? value.documentId) != null && isHidden(model, Number(value.id) || 0)) return null;
  const entries = Object.entries(value).map(([name, inner]) => {
    const field = model.fields.get(name);
    const targets =
      field?.kind === 'morph' ? [...field.branches.values()].map(typeOfBranch) : field ? targetModels(field) : [];
    return [name, targets.length > 0 ? without(targets, inner, isHidden) : inner];
  });
  return Object.fromEntries(entries);
}

const BATCH = 500;

/** Removes the documents beyond the limits from what the app's code read without them. */
export async function withoutHiddenRows(content: Content, guard: Guard, model: Model, data: unknown): Promise<unknown> {
  const hidden = new Map<Model, Set<number>>();
  without([model], data, (type, id) => {
    if (guard.grants('read', type)[0]?.filters) remember(hidden, type, () => new Set()).add(id);
    return false;
  });
  if (hidden.size === 0) return data;
  for (const [type, ids] of hidden) {
    const { filters } = guard.grants('read', type)[0]!;
    for (const unchecked = [...ids]; unchecked.length > 0;) {
      const where = { $and: [{ id: { $in: unchecked.splice(0, BATCH) } }, filters!] };
      for (const row of await content.query(type.uid).findMany({ where, select: 'id' })) ids.delete(row.id);
    }
  }
  const shown = without([model], data, (type, id) => hidden.get(type)?.has(id) === true);
  // The response to a write still names the document.
  return shown === null && isRecord(data) ? { id: data.id, documentId: data.documentId } : shown;
}
