import type * as Loose from '../../content/index.ts';
import type {
  AttributeOf,
  ComponentModel,
  InnerModel,
  Link,
  Model,
  NamesOf,
  Nested,
  OneOrList,
  ScalarInput,
  ScalarNames,
  SystemName,
  Unlisted,
  Zone,
  ZoneUids,
} from './schemas.ts';

type TextOperator = `$${'contains' | 'notContains' | 'startsWith' | 'endsWith'}${'' | 'i'}` | '$eqi' | '$nei';

type Presence = { $null?: boolean; $notNull?: boolean };

interface Operators<Value> extends Presence, Partial<Record<TextOperator, OneOrList<string>>> {
  $eq?: OneOrList<Value> | null;
  $ne?: OneOrList<Value> | null;
  $lt?: Value;
  $lte?: Value;
  $gt?: Value;
  $gte?: Value;
  $between?: readonly Value[];
  $in?: readonly Value[];
  $notIn?: readonly Value[];
  $and?: readonly Comparison<Value>[];
  $or?: readonly Comparison<Value>[];
  $not?: Comparison<Value>;
}

type Comparison<Value> = OneOrList<Value> | null | Operators<Value>;

export type Filters<Of extends Model> = Of extends Unlisted ? Loose.Filters : ListedFilters<Of>;

type ListedFilters<Of extends Model> = {
  [Name in ScalarNames<Of> | NamesOf<Of, Nested> | '$and' | '$or' | '$not']?: Name extends '$not'
    ? ListedFilters<Of>
    : Name extends '$and' | '$or'
      ? readonly ListedFilters<Of>[]
      : Name extends ScalarNames<Of>
        ? Comparison<ScalarInput<AttributeOf<Of, Name>>>
        : (Filters<InnerModel<AttributeOf<Of, Name>>> & Presence) | OneOrList<number> | null;
};

/** In a dotted path or a comma-separated list, only the first name is checked. */
export type Path<Of extends Model> = ScalarNames<Of> | `${NamesOf<Of, Nested>}.${string}`;
type WithMore<First extends string> = First | `${First},${string}`;

type Direction = 'asc' | 'desc' | 'ASC' | 'DESC';

type SortObject<Of extends Model> = Of extends Unlisted
  ? Record<string, unknown>
  : {
      [Name in ScalarNames<Of> | NamesOf<Of, Nested>]?: Name extends ScalarNames<Of>
        ? Direction
        : SortObject<InnerModel<AttributeOf<Of, Name>>>;
    };

export type Sort<Of extends Model> = OneOrList<WithMore<Path<Of> | `${ScalarNames<Of>}:${Direction}`> | SortObject<Of>>;

export type Fields<Of extends Model> = OneOrList<WithMore<ScalarNames<Of>> | '*'>;

export type Populatable<Of extends Model> = NamesOf<Of, Nested | Zone>;

type PopulateOptions<Of extends Model> = Of extends Unlisted
  ? Record<string, unknown>
  : Loose.PageParams & {
      fields?: Fields<Of>;
      populate?: Populate<Of>;
      filters?: Filters<Of>;
      sort?: Sort<Of>;
      count?: boolean;
    };

type ZoneOptions<Uids extends string> = {
  populate?: Loose.Populate;
  on?: { [Uid in Uids]?: boolean | PopulateOptions<ComponentModel<Uid>> };
};

export type Populate<Of extends Model> =
  | OneOrList<WithMore<Populatable<Of>> | `${Populatable<Of>}.${string}` | '*'>
  | {
      [Name in Populatable<Of>]?:
        | boolean
        | '*'
        | (AttributeOf<Of, Name> extends Zone
            ? ZoneOptions<ZoneUids<AttributeOf<Of, Name>>>
            : PopulateOptions<InnerModel<AttributeOf<Of, Name>>>);
    };

type Reference = string | number | (({ documentId: string } | { id: number }) & { locale?: string | null });
type Position = { before?: string | number; after?: string | number; start?: boolean; end?: boolean };

type LinkInput =
  | OneOrList<Reference>
  | {
      set?: OneOrList<Reference> | null;
      connect?: OneOrList<Reference | (Extract<Reference, object> & { position?: Position })>;
      disconnect?: OneOrList<Reference>;
    };

type Item<Of extends Model> = Data<Of, 'id'> & { id?: number };
type ZoneItem<Uid> = Uid extends string ? { __component: Uid } & Item<ComponentModel<Uid>> : never;

type Input<Attribute> = Attribute extends Link
  ? LinkInput
  : Attribute extends Zone
    ? readonly ZoneItem<ZoneUids<Attribute>>[]
    : Attribute extends { type: 'component'; repeatable: true }
      ? readonly Item<InnerModel<Attribute>>[]
      : Attribute extends { type: 'component' }
        ? Item<InnerModel<Attribute>>
        : ScalarInput<Attribute>;

/** Every attribute is optional, since a default or a lifecycle hook may fill it, and a draft may lack it. */
export type Data<Of extends Model, Managed = SystemName> = Of extends Unlisted
  ? Loose.Values
  : { [Name in Exclude<keyof Of['attributes'], Managed>]?: Input<AttributeOf<Of, Name>> | null };
