// Some things only one document can have: a unique value, the target of a one-owner relation, a single type's place.
// They are judged on the outcome of the whole merge, so that two documents can swap them.
import { quoteName, type Database, type SqlValue } from '../../../database/index.ts';
import { remember } from '../../../utils/index.ts';
import { sameValue } from '../../compare/difference.ts';
import type { Field, Model, RelationField, StoredRow } from '../../schema/model.ts';
import { storageOf } from '../../schema/scalars.ts';
import { encode, storageOfField } from '../../storage/columns.ts';
import { isUnique, uniqueSets } from '../../storage/indexes.ts';
import { referencesIn, relationName, targetOf } from '../../storage/links.ts';
import type { RowChange } from './versions.ts';

const LOOKUPS_AT_ONCE = 200;

interface Rule {
  model: Model;
  fields: Field[];
  message: string;
  /** The database enforces the rule with an index, at each statement. */
  isIndexed?: boolean;
  /** This selects from the live rows `t` those that have one of the things. */
  holders: string;
  /** Gives the things that a row has, each as the parameters of `holders`. */
  thingsOf(row: StoredRow): SqlValue[][];
}

export interface Claim {
  rule: Rule;
  thing: SqlValue[];
  documentId: string;
  locale: string;
}

/** A row takes a thing, or the live row with this id gives it up. */
export type Move = { key: string; claim: Claim } | { key: string; id: number; field: Field | undefined };

const valueOf = (field: Field, row: StoredRow): SqlValue => encode(storageOfField(field), row[field.name]);

function uniqueRules(model: Model): Rule[] {
  const table = `${quoteName(model.table)} t`;
  const singles = model.declared.filter(isUnique).map((field): Rule => {
    const column = quoteName(field.column);
    // The index is partial, and is used only by a query that repeats its condition.
    const filled = storageOf(field) === 'text' ? `${column} <> ''` : `${column} is not null`;
    return {
      model,
      fields: [field],
      message: `${field.name} must be unique, and another ${model.uid} has this value.`,
      isIndexed: true,
      holders: `${table} where locale = ? and ${column} = ? and not _draft and ${filled}`,
      thingsOf: (row) => (row._draft || (row[field.name] ?? '') === '' ? [] : [[row.locale, valueOf(field, row)]]),
    };
  });
  const sets = uniqueSets(model).map((fields): Rule => ({
    model,
    fields,
    message: `${fields.map(({ name }) => name).join(' and ')} must be unique together, and another ${model.uid} has the same.`,
    isIndexed: true,
    holders: `${table} where locale = ? and _draft = ? and ${fields.map(({ column }) => `${quoteName(column)} = ?`).join(' and ')}`,
    thingsOf: (row) =>
      fields.some(({ name }) => row[name] == null)
        ? []
        : [[row.locale, row._draft, ...fields.map((field) => valueOf(field, row))]],
  }));
  return [...singles, ...sets];
}

const ownerRule = (model: Model, field: RelationField): Rule => ({
  model,
  fields: [field],
  message:
    `${field.name} links to a ${field.target.uid} that another ${model.uid} has, and it can have only one. ` +
    'Remove the link from one of the two in the set.',
  holders: `mortise_links l join ${quoteName(model.table)} t on t.id = l.row_id
    where l.target = ? and l.target_locale = ? and l.relation = ? and t._draft = ?`,
  thingsOf: (row) =>
    referencesIn(row, field)
      .map((reference) => targetOf(reference, field, row.locale))
      .map(({ documentId, locale }) => [documentId, locale, relationName(model, field), row._draft]),
});

const singleRule = (model: Model): Rule => ({
  model,
  fields: [],
  message: `${model.uid} is a single type, and another document has been written in its place. Drop this change, and update that one.`,
  holders: `${quoteName(model.table)} t`,
  thingsOf: (row) => (row._draft === model.draftAndPublish ? [[]] : []),
});

export const oneOwnerFields = (model: Model): RelationField[] =>
  model.declared.filter((field): field is RelationField => field.kind === 'relation' && field.exclusive);

const rulesOf = (model: Model): Rule[] => [
  ...uniqueRules(model),
  ...oneOwnerFields(model).map((field) => ownerRule(model, field)),
  ...(model.kind === 'singleType' ? [singleRule(model)] : []),
];

/** Collects what the rows of one merge take and give up. */
export class Claims {
  readonly #db: Database;
  readonly #rules = new Map<Model, Rule[]>();
  readonly #claims = new Map<string, Claim[]>();
  /** For each thing, this has the ids of the live rows that give it up, each with a field that changes there. */
  readonly #released = new Map<string, Map<number, Field | undefined>>();

  constructor(db: Database) {
    this.#db = db;
  }

  movesOf(model: Model, { before, after }: RowChange): Move[] {
    const moves: Move[] = [];
    for (const [index, rule] of remember(this.#rules, model, () => rulesOf(model)).entries()) {
      const changed = rule.fields.find(({ name, system }) => !system && !sameValue(before?.[name], after?.[name]));
      if (before && after && !changed) continue;
      const [had, has] = [before, after].map(
        (row) =>
          new Map((row ? rule.thingsOf(row) : []).map((thing) => [JSON.stringify([model.uid, index, thing]), thing])),
      );
      for (const key of had!.keys()) if (!has!.has(key)) moves.push({ key, id: before!.id, field: changed });
      for (const [key, thing] of has!)
        if (!had!.has(key))
          moves.push({ key, claim: { rule, thing, documentId: after!.documentId, locale: after!.locale } });
    }
    return moves;
  }

  note(move: Move): void {
    if ('claim' in move) remember(this.#claims, move.key, () => []).push(move.claim);
    else remember(this.#released, move.key, () => new Map()).set(move.id, move.field);
  }

  /** Gives the claims to what another document will have too. */
  async refused(pause: () => Promise<void> | undefined): Promise<Claim[]> {
    const refusedOf = async ([key, claims]: [string, Claim[]]): Promise<Claim[]> => {
      const { rule, thing, documentId } = claims[0]!;
      const rows = await this.#db.select<{ id: number; documentId: string }>(
        `select t.id, t.document_id as "documentId" from ${rule.holders}`,
        thing,
      );
      const holders = rows.filter(({ id }) => !this.#released.get(key)?.has(id));
      // A single type that app code has given several documents can still be translated.
      if (rule.fields.length === 0 && holders.some((holder) => holder.documentId === documentId)) return [];
      return claims.filter((claim) => (holders[0] ?? claims[0]!).documentId !== claim.documentId);
    };
    const [all, refused] = [[...this.#claims], [] as Claim[]];
    for (let start = 0; start < all.length; start += LOOKUPS_AT_ONCE) {
      refused.push(...(await Promise.all(all.slice(start, start + LOOKUPS_AT_ONCE).map(refusedOf))).flat());
      await pause();
    }
    return refused;
  }

  /** Empties each unique value that moves to another row, so that the rows can then be written in any order. */
  freeMovedValues(): void {
    for (const [key, [claim]] of this.#claims)
      for (const [id, field] of claim!.rule.isIndexed ? (this.#released.get(key) ?? []) : [])
        if (field)
          this.#db.queue(`update ${quoteName(field.parent.table)} set ${quoteName(field.column)} = null where id = ?`, [
            id,
          ]);
  }
}
