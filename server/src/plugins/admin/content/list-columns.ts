import { itemsOf, type Content, type Core } from 'mortise-cms/internal';
import { isList } from '../../../shared/content-types.ts';
import { titleField } from '../names.ts';
import type { ListField } from '../shapes/content.ts';
import { fieldsAlong } from './list-filters.ts';
import type { TypeRequest } from './types.ts';

const USUAL_COLUMNS = 3;
const LONGEST_CELL = 100;
const VALUES_IN_CELL = 4;
const NOT_BY_DEFAULT = ['text', 'richtext', 'uid'];

export const storeOfColumns = ({ strapi, caller, model }: TypeRequest): ReturnType<Core.Strapi['store']> =>
  strapi.store({ type: 'core', name: 'admin', key: `columns ${caller.user.id} ${model.uid}` });

/** Gives the columns in the address, or else those that the admin chose last, without any that they may not read. */
export async function columnsFor(request: TypeRequest, fields: ListField[], asked?: string): Promise<ListField[]> {
  const { view } = request;
  const offered = fields.filter(({ path }) => path !== titleField(view) && path !== 'updatedAt');
  const chosen = (asked ?? ((await storeOfColumns(request).get()) as string | null))?.split(',');
  if (chosen) return offered.filter(({ path }) => chosen.includes(path));
  return offered
    .filter(({ path, type }) => view.find(path)?.system === false && !NOT_BY_DEFAULT.includes(type))
    .slice(0, USUAL_COLUMNS);
}

interface Selection {
  fields: string[];
  populate: Record<string, Selection>;
  limit?: number;
}

export function selectionOf(view: Content.View, paths: string[]): Selection {
  const root: Selection = { fields: [], populate: {} };
  for (const path of paths) {
    let level = root;
    for (const field of fieldsAlong(view, path.split('.'))) {
      const limit = field.kind === 'relation' && isList(field) ? { limit: VALUES_IN_CELL } : {};
      if (field.kind === 'scalar') level.fields.push(field.name);
      else level = level.populate[field.name] ??= { fields: ['id'], populate: {}, ...limit };
    }
  }
  return root;
}

const shortened = (value: unknown): unknown => (typeof value === 'string' ? value.slice(0, LONGEST_CELL) : value);

export function cellOf(document: Content.Values, path: string): unknown {
  const names = path.split('.');
  const last = names.pop()!;
  const holders = names.reduce((found, name) => found.flatMap((holder) => itemsOf(holder[name])), [document]);
  const values = holders.flatMap((holder) => shortened(holder[last]) ?? []);
  return values.length > 1 ? values.slice(0, VALUES_IN_CELL) : (values[0] ?? null);
}
