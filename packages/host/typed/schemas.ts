/** The app's schemas by uid, as `mortise generate types` declares them. */
export interface ContentTypes {}
export interface Components {}

/** A plugin declares its own here. The app's win, since an app may extend a plugin's schemas. */
export interface PluginContentTypes {}
export interface PluginComponents {}

type UidIn<OfApp, OfPlugins> = keyof OfApp | keyof OfPlugins;

export type TypeUid = UidIn<ContentTypes, PluginContentTypes>;

type SchemaOf<Uid, OfApp, OfPlugins> = Uid extends keyof OfApp ? OfApp[Uid] : OfPlugins[Uid & keyof OfPlugins];
type TypeSchema<Uid> = SchemaOf<Uid, ContentTypes, PluginContentTypes>;

/** Stands for a type or component that is not listed above, and is therefore loosely typed. */
export type Unlisted = { unlisted: true; attributes: {} };

interface SystemAttributes<Uid> {
  id: { type: 'integer'; always: true };
  documentId: { type: 'string'; always: true };
  createdAt: { type: 'datetime'; always: true };
  updatedAt: { type: 'datetime'; always: true };
  publishedAt: { type: 'datetime' };
  locale: { type: 'string' };
  createdBy: { type: 'relation'; relation: 'oneToOne'; target: 'admin::user' };
  updatedBy: { type: 'relation'; relation: 'oneToOne'; target: 'admin::user' };
  localizations: { type: 'relation'; relation: 'oneToMany'; target: Uid };
}

export type SystemName = keyof SystemAttributes<never>;

/** Describes a content type or a component in the form that the other types here take. */
export interface Model {
  attributes: object;
}

export type TypeModel<Uid> = Uid extends TypeUid
  ? {
      attributes: AttributesIn<TypeSchema<Uid>> & SystemAttributes<Uid>;
      drafts: TypeSchema<Uid> extends { options: { draftAndPublish: true } } ? true : false;
    }
  : Unlisted;

export type ComponentModel<Uid> =
  Uid extends UidIn<Components, PluginComponents>
    ? { attributes: AttributesIn<SchemaOf<Uid, Components, PluginComponents>> & Pick<SystemAttributes<Uid>, 'id'> }
    : Unlisted;

type AttributesIn<Schema> = Schema extends { attributes: infer Attributes } ? Attributes : {};

export type NamesOf<Of extends Model, Kind> = string &
  { [Name in keyof Of['attributes']]: Of['attributes'][Name] extends Kind ? Name : never }[keyof Of['attributes']];

export type AttributeOf<Of extends Model, Name> = Of['attributes'][Name & keyof Of['attributes']];

export type Link = { type: 'relation' | 'media' };
export type Zone = { type: 'dynamiczone' };
export type Nested = Link | { type: 'component' };
export type Many = { relation: `${string}Many` | 'manyWay' } | { multiple: true } | { repeatable: true };

/** These attributes are returned without `populate`. */
export type ScalarNames<Of extends Model> = Exclude<
  string & keyof Of['attributes'],
  NamesOf<Of, Nested | Zone | { type: 'password' }>
>;

export type InnerModel<Attribute> = Attribute extends { type: 'media' }
  ? TypeModel<'plugin::upload.file'>
  : Attribute extends { component: infer Uid }
    ? ComponentModel<Uid>
    : TypeModel<Attribute extends { target: infer Uid } ? Uid : undefined>;

export type ZoneUids<Attribute> = Attribute extends { components: readonly (infer Uid extends string)[] } ? Uid : never;

export type ScalarValue<Attribute> = Attribute extends { enum: readonly (infer Value)[] }
  ? Value
  : Attribute extends { type: 'integer' | 'decimal' | 'float' }
    ? number
    : Attribute extends { type: 'boolean' }
      ? boolean
      : Attribute extends { type: 'json' }
        ? unknown
        : Attribute extends { type: 'blocks' }
          ? Record<string, unknown>[]
          : string;

/** Gives the values that may be written to a scalar, or compared with it. */
export type ScalarInput<Attribute> =
  | ScalarValue<Attribute>
  | (Attribute extends { type: 'date' | 'time' | 'datetime' | 'timestamp' } ? Date : never)
  | (Attribute extends { type: 'datetime' | 'timestamp' | 'biginteger' } ? number : never);

export type OneOrList<Item> = Item | readonly Item[];
