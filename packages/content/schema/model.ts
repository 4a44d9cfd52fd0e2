import type { Attribute, ExternalType, Schema } from './definitions.ts';
import { storageOf, type ScalarType } from './scalars.ts';

export const FILE_UID = 'plugin::upload.file';
export const FOLDER_UID = 'plugin::upload.folder';

/** A content type or a component, checked and linked to the models it refers to. */
export interface Model {
  uid: string;
  kind: 'collectionType' | 'singleType' | 'component';
  schema: Schema;
  table: string;
  draftAndPublish: boolean;
  localized: boolean;
  /** Every field in the order of output, those that Mortise maintains included. */
  fields: Map<string, Field>;
  declared: StoredField[];
  /**
   * The declared fields, and those that only the table has, because they left the schema or a node with newer schemas
   * added them. Those are never shown, but go wherever their row goes.
   */
  stored: readonly StoredField[];
  /** The count of schema changes that `stored` is up to date with. */
  layoutVersion: number;
  /** Rises when a schema change converts the rows, which change listeners do not hear of. */
  rewrites: number;
  external?: ExternalType;
}

interface BaseField {
  name: string;
  parent: Model;
  attribute: Attribute;
  column: string;
  /** Mortise sets it, as it does ids, timestamps and creators. */
  system: boolean;
  /** The Content API hides it. */
  private: boolean;
  /** All locales of a document share one value. */
  shared: boolean;
}

export interface ScalarField extends BaseField {
  kind: 'scalar';
  type: ScalarType;
}

export interface RelationField extends BaseField {
  kind: 'relation';
  target: Model;
  many: boolean;
  media: boolean;
  /** On the inverse side, the field that holds the links. */
  owningField: RelationField | undefined;
  /** A target can be linked from one document only. */
  exclusive: boolean;
  /** It stands for those links of a polymorphic relation that lead to one type. */
  isBranch?: boolean;
  /** In a branch of a file's `related`, this leads from the target to `owningField`, through any components. */
  owningPath?: readonly StoredField[];
}

/** A relation whose links can lead to any type. A file's `related` is one that is a system field and stores nothing. */
export interface MorphField extends BaseField {
  kind: 'morph';
  many: boolean;
  /** The key is the target's uid, except in a file's `related`. */
  branches: Map<string, RelationField>;
  /** A file's `related` lists the types that may use a file in any way. */
  users?: readonly Model[];
}

/** A component, a repeatable component, or a dynamic zone. */
export interface ComponentField extends BaseField {
  kind: 'component';
  many: boolean;
  zone: boolean;
  components: Model[];
}

export interface CreatorField extends BaseField {
  kind: 'creator';
}

export interface LocalizationsField extends BaseField {
  kind: 'localizations';
}

export type StoredField = ScalarField | RelationField | MorphField | ComponentField;
export type Field = StoredField | CreatorField | LocalizationsField;

/** Field values as stored: scalars in one spelling, relations as lists of references, components as items. */
export type Values = Record<string, unknown>;

export interface Item extends Values {
  id: number;
  __component?: string;
}

/** One version of a document: one locale, draft or published. */
export interface StoredRow extends Values {
  id: number;
  documentId: string;
  /** This is empty when the type is not localized. */
  locale: string;
  createdAt: string;
  updatedAt: string;
  publishedAt: string | null;
  createdBy: number | null;
  updatedBy: number | null;
  _draft: boolean;
  /** Rises with every change. Zero marks an imported row, which has no revision yet. */
  _version: number;
  /** In a revision, values that a later schema change could not convert. */
  _former?: Values;
}

export function itemsOf(value: unknown): Item[] {
  if (value == null) return [];
  return Array.isArray(value) ? (value as Item[]) : [value as Item];
}

/** Returns undefined for an item whose component has since left the zone. Such an item is kept, but never shown. */
export const modelOfItem = (field: ComponentField, item: Values): Model | undefined =>
  field.zone ? field.components.find(({ uid }) => uid === item.__component) : field.components[0];

/** A schema's `indexes` may name a field as the attribute or, as Strapi does, as the column. */
export const indexableField = (model: Model, name: string): Field | undefined =>
  [...model.fields.values()].find(
    (field) =>
      (field.name === name || field.column === name) &&
      (field.kind === 'creator' || (field.kind === 'scalar' && storageOf(field) !== 'json')),
  );

export const isDeclared = ({ parent, name }: StoredField): boolean => parent.fields.has(name);

export const isPassword = (field: Field): boolean => field.kind === 'scalar' && field.type === 'password';

export const isSecret = (field: Field): boolean => field.attribute.secret === true;
