// Strapi's content manager stores how its panel shows each type and component. Our panel needs none of that, but some
// apps build their own forms and lists from it.
import type { Strapi } from '../strapi.ts';
import { UPSERT } from './store.ts';

interface Attribute {
  type: string;
  relation?: string;
  target?: string;
  visible?: boolean;
}

interface Schema {
  attributes: Record<string, Attribute>;
  config?: { attributes?: Record<string, { hidden?: boolean }> } & Partial<ViewSettings>;
}

type Cell = { name: string; size: number };

interface ViewSettings {
  settings: object;
  metadatas: Record<string, { edit?: object; list?: object }>;
  layouts: { list: string[]; edit: Cell[][] };
}

const ROW_WIDTH = 12;
const LIST_COLUMNS = 4;
const STAMPS = ['createdAt', 'updatedAt', 'createdBy', 'updatedBy'];
const WIDE = ['component', 'dynamiczone', 'json', 'richtext', 'blocks'];
const NARROW = ['boolean', 'date', 'time', 'integer', 'biginteger', 'float', 'decimal'];
const UNLISTED = ['dynamiczone', 'json', 'richtext', 'blocks', 'password'];

function fieldsOf({ attributes }: Schema): [string, Attribute][] {
  const own = Object.entries(attributes).filter(
    ([name, { visible, relation }]) =>
      visible !== false &&
      !/morph/i.test(relation ?? '') &&
      !['id', 'documentId', 'publishedAt', ...STAMPS].includes(name),
  );
  const stamps = STAMPS.flatMap((name): [string, Attribute][] => (attributes[name] ? [[name, attributes[name]]] : []));
  return [...own, ...stamps];
}

const mainFieldOf = (schema: Schema): string =>
  fieldsOf(schema).find(([, { type }]) => type === 'string')?.[0] ?? 'documentId';

function append(rows: Cell[][], name: string, { type }: Attribute): void {
  const size = WIDE.includes(type) ? ROW_WIDTH : NARROW.includes(type) ? 4 : 6;
  const last = rows.at(-1);
  if (last && last.reduce((width, cell) => width + cell.size, size) <= ROW_WIDTH) last.push({ name, size });
  else rows.push([{ name, size }]);
}

/** Keeps what was stored, without the fields that are gone, and gives new fields their defaults. */
function settingsOf(schema: Schema, schemas: Record<string, Schema>, stored: Partial<ViewSettings>): ViewSettings {
  const fields = fieldsOf(schema);
  const isHidden = (name: string): boolean => schema.config?.attributes?.[name]?.hidden === true;
  const identifier = (label: string): object => ({ edit: {}, list: { label, searchable: true, sortable: true } });
  const metadatas: ViewSettings['metadatas'] = { id: stored.metadatas?.id ?? identifier('id') };
  const layouts = { ...schema.config?.layouts, ...stored.layouts };
  const exists = (name: string): boolean => ['id', 'documentId'].includes(name) || name in schema.attributes;
  const list = layouts.list?.filter(exists) ?? ['id'];
  const edit = (layouts.edit ?? []).map((row) => row.filter(({ name }) => exists(name))).filter((row) => row.length);

  for (const [name, attribute] of fields) {
    const { type, relation = '', target = '' } = attribute;
    const visible = !isHidden(name) && !STAMPS.includes(name);
    const sortable = !WIDE.includes(type) && type !== 'media' && !relation.endsWith('Many');
    const related = schemas[target] && { mainField: mainFieldOf(schemas[target]) };
    const given = stored.metadatas?.[name] ?? schema.config?.metadatas?.[name];
    metadatas[name] = {
      edit: { label: name, description: '', placeholder: '', visible, editable: true, ...related, ...given?.edit },
      list: { label: name, searchable: sortable, sortable, ...given?.list },
    };
    const isNew = stored.metadatas !== undefined && !stored.metadatas[name];
    if (visible && (isNew || !layouts.edit) && !edit.flat().some((cell) => cell.name === name))
      append(edit, name, attribute);
    const isListable = !isHidden(name) && !UNLISTED.includes(type) && !list.includes(name);
    if (isListable && (isNew || !layouts.list) && list.length < LIST_COLUMNS) list.push(name);
  }
  metadatas.documentId = stored.metadatas?.documentId ?? identifier('documentId');

  const mainField = mainFieldOf(schema);
  const defaults = { bulkable: true, filterable: true, searchable: true, pageSize: 10, relationOpenMode: 'modal' };
  const order = { mainField, defaultSortBy: mainField, defaultSortOrder: 'ASC' };
  const settings = { ...defaults, ...order, ...schema.config?.settings, ...stored.settings };
  return { ...stored, settings, metadatas, layouts: { list, edit } };
}

/** Brings the rows up to date with the schemas: the one with `onlyKey`, or else all of them. */
export async function storeViewSettings(strapi: Strapi, prefix: string, onlyKey?: string): Promise<void> {
  const { db } = strapi.content;
  const types = strapi.contentTypes as unknown as Record<string, Schema>;
  const components = strapi.components as unknown as Record<string, Schema>;
  for (const [group, schemas] of Object.entries({ content_types: types, components }))
    for (const [uid, schema] of Object.entries(schemas)) {
      const key = `${prefix}_${group}::${uid}`;
      if (onlyKey !== undefined && key !== onlyKey) continue;
      const [row] = await db.select<{ value: string }>(
        "select value from mortise_store where key = ? and environment = '' and tag = ''",
        [key],
      );
      const settings = settingsOf(schema, types, JSON.parse(row?.value ?? '{}') ?? {});
      const value = JSON.stringify({ ...settings, uid, ...(group === 'components' && { isComponent: true }) });
      if (value === row?.value) continue;
      // The condition keeps a value that someone else has written since it was read.
      await db.write(`${UPSERT} where mortise_store.value = ?`, [key, '', '', value, row?.value ?? '']);
    }
}
