// Strapi's schema editor writes a migration for each rename, which calls these as `db.schema`. A step whose table is
// missing does nothing, as in Strapi. Links and components have no tables here, so they follow the attribute's rename.
import type { Knex } from 'knex';
import type { Strapi } from '../strapi.ts';

/** Maps each uid to its attributes' old names, and those to the new ones. */
type Renames = Record<string, Record<string, string>>;

interface Rename {
  from: string;
  to: string;
}

const KEY = { type: 'mortise', key: 'attribute_renames' };

const storedRenames = async ({ store }: Strapi): Promise<Renames[]> => (await store.get<Renames[]>(KEY)) ?? [];

export const renameHelpers = (strapi: Strapi): object => ({
  async renameColumn(knex: Knex, { table, from, to }: Rename & { table: string }): Promise<boolean> {
    const applies = (await knex.schema.hasColumn(table, from)) && !(await knex.schema.hasColumn(table, to));
    if (applies) await knex.schema.alterTable(table, (altered) => void altered.renameColumn(from, to));
    return applies;
  },
  async renameTable(knex: Knex, { from, to }: Rename): Promise<boolean> {
    const applies = (await knex.schema.hasTable(from)) && !(await knex.schema.hasTable(to));
    if (applies) await knex.schema.renameTable(from, to);
    return applies;
  },
  async updateRows(knex: Knex, { table, where, set }: { table: string; where: object; set: object }): Promise<boolean> {
    if ('component_type' in set)
      strapi.log.warn(
        `A migration renames a component. Give ${String(set.component_type)} a "renamedFrom" in its schema.`,
      );
    return (await knex.schema.hasTable(table)) && (await knex(table).where(where).update(set)) > 0;
  },
  /** The renames are stored, since the schema change that needs them may fail and be tried again. */
  async applyAttributeRenames(_knex: Knex, { renames }: { renames: Renames }): Promise<boolean> {
    await strapi.store.set({ ...KEY, value: [...(await storedRenames(strapi)), renames] });
    return true;
  },
});

/** Gives each attribute that a migration renamed the `renamedFrom` of the name that its stored data has. */
export async function markRenamedAttributes(strapi: Strapi): Promise<void> {
  const newestFirst = (await storedRenames(strapi)).toReversed();
  if (newestFirst.length === 0) return;
  for (const { uid, fields } of (await strapi.content.evolution.layouts()) as { uid: string; fields: object }[])
    for (const { name, attribute } of strapi.content.models.get(uid)?.declared ?? []) {
      let former = name;
      for (const { [uid]: names = {} } of newestFirst)
        if (!Object.hasOwn(fields, former)) former = Object.keys(names).find((old) => names[old] === former) ?? former;
      if (former !== name) attribute.renamedFrom ??= former;
    }
}
