import type * as Loose from '../../content/index.ts';
import type { Populatable } from './params.ts';
import type {
  AttributeOf,
  ComponentModel,
  InnerModel,
  Link,
  Many,
  Model,
  ScalarNames,
  ScalarValue,
  Unlisted,
  Zone,
  ZoneUids,
} from './schemas.ts';

type Trim<Text> = Text extends ` ${infer Rest}` ? Trim<Rest> : Text;

/** Extracts the names from "a,b" or ["a", "b"]. */
type Entries<Given> = Given extends readonly (infer Entry)[]
  ? Entries<Entry>
  : Given extends `${infer First},${infer Rest}`
    ? First | Entries<Trim<Rest>>
    : Given & string;

type Head<Path> = Path extends `${infer First}.${string}` ? First : Path;
type Below<Path, Name extends string> = Path extends `${Name}.${infer Rest}` ? Rest : never;

type Selected<Of extends Model, Fields> = [Fields] extends [never]
  ? ScalarNames<Of>
  : '*' extends Entries<Fields>
    ? ScalarNames<Of>
    : ScalarNames<Of> & (Entries<Fields> | 'id' | 'documentId');

type Paths = string | readonly string[];

type Populated<Of extends Model, Populate> = [Populate] extends [Paths]
  ? '*' extends Entries<Populate>
    ? Populatable<Of>
    : Populatable<Of> & Head<Entries<Populate>>
  : Populatable<Of> & { [Name in keyof Populate]-?: false extends Populate[Name] ? never : Name }[keyof Populate];

/** Gives the `populate` options of one attribute, in their object form. */
type OptionsFor<Populate, Name extends string> = [Populate] extends [Paths]
  ? { populate: Below<Entries<Populate>, Name>[] }
  : Populate[Name & keyof Populate] extends '*'
    ? { populate: '*' }
    : Populate[Name & keyof Populate];

type Option<Options, Name extends string> = Options extends Record<Name, infer Value> ? Value : never;

type Chosen<Of extends Model, Options, Status, Complete> = Result<
  Of,
  Option<Options, 'fields'>,
  Option<Options, 'populate'>,
  Status,
  Complete
>;

/** A draft may lack what is required. */
export type IsComplete<Of, Status> = Of extends { drafts: true }
  ? [Status] extends ['published']
    ? true
    : false
  : true;

type ZoneItem<Uid, Options, Status, Complete> = Uid extends string
  ? Options extends { on: infer On }
    ? Uid extends keyof On
      ? { __component: Uid } & Chosen<ComponentModel<Uid>, On[Uid], Status, Complete>
      : never
    : { __component: Uid } & Chosen<ComponentModel<Uid>, Options, Status, Complete>
  : never;

type Missing<Attribute, Complete> = Attribute extends { always: true }
  ? never
  : [Attribute, Complete] extends [{ required: true }, true]
    ? never
    : null;

type Shaped<Attribute, Item, Absent> = Attribute extends Many ? Item[] : Item | Absent;

type NestedValue<Attribute, Options, Status, Complete> = Attribute extends Zone
  ? ZoneItem<ZoneUids<Attribute>, Options, Status, Complete>[]
  : Attribute extends Link
    ? Options extends { count: true }
      ? { count: number }
      : Shaped<
          Attribute,
          Chosen<InnerModel<Attribute>, Options, Status, IsComplete<InnerModel<Attribute>, Status>>,
          null
        >
    : Shaped<Attribute, Chosen<InnerModel<Attribute>, Options, Status, Complete>, Missing<Attribute, Complete>>;

/** Types a document or a component item according to `fields` and `populate`. */
export type Result<Of extends Model, Fields, Populate, Status, Complete> = Of extends Unlisted
  ? Loose.Document
  : {
      [Name in Selected<Of, Fields> | Populated<Of, Populate>]: Name extends ScalarNames<Of>
        ? ScalarValue<AttributeOf<Of, Name>> | Missing<AttributeOf<Of, Name>, Complete>
        : NestedValue<AttributeOf<Of, Name>, OptionsFor<Populate, Name>, Status, Complete>;
    };
