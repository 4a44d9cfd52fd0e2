/** This part of the standalone file is the same for every app. It works out the type of a reply from its query. */
export const QUERY_TYPES = `export type Uid = keyof Models;

/** What the API gives for a document or component of type U when it is asked with the query Q. */
export type Entry<U extends Uid, Q = {}> = Shape<U, Q, 'draft' extends Option<Q, 'status'> ? null : never>;

export interface Selection<U extends Uid> {
  fields?: '*' | FieldName<U> | \`\${FieldName<U>},\${string}\` | readonly FieldName<U>[];
  populate?: Populate<U>;
}

export interface Query<U extends Uid> extends Selection<U> {
  filters?: Part<U, 'filters'>;
  sort?: Order<U> | readonly Order<U>[];
  status?: 'draft' | 'published';
  locale?: true extends Part<U, 'localized'> ? Locale | '*' : never;
  fallbackLocale?: true extends Part<U, 'localized'> ? Locale | readonly Locale[] : never;
  publicationFilter?: string;
}

export interface ListQuery<U extends Uid> extends Query<U> {
  pagination?: Paging;
  _q?: string;
}

export type Input<U extends Uid> = Part<U, 'input'>;

export interface Reply<U extends Uid, Q = {}> {
  data: Entry<U, Q>;
  meta: {};
}

export interface ListReply<U extends Uid, Q = {}> {
  data: Entry<U, Q>[];
  meta: { pagination: Pagination<Option<Q, 'pagination'>> };
}

/** The client of @strapi/client, or any with its methods, with only the types and actions that are granted. */
export type TypedClient<Client = {}> = Omit<Client, 'collection' | 'single'> & {
  collection<Name extends keyof Collections>(name: Name, options?: object): Granted<Collections[Name], 'collection'>;
  single<Name extends keyof Singles>(name: Name, options?: object): Granted<Singles[Name], 'single'>;
};

type Granted<Resource, Kind> = Resource extends { uid: infer U extends Uid; actions: infer Actions }
  ? Kind extends 'single'
    ? Pick<Single<U>, Actions & keyof Single<U>>
    : Pick<Collection<U>, Actions & keyof Collection<U>>
  : never;

interface Collection<U extends Uid> {
  find<const Q extends ListQuery<U> = {}>(query?: Valid<U, Q, ListQuery<U>>): Promise<ListReply<U, Q>>;
  findOne<const Q extends Query<U> = {}>(documentId: string, query?: Valid<U, Q>): Promise<Reply<U, Q>>;
  create<const Q extends Query<U> = {}>(data: NewInput<U, NoInfer<Q>>, query?: Valid<U, Q>): Promise<Written<U, Q>>;
  update<const Q extends Query<U> = {}>(documentId: string, data: Input<U>, query?: Valid<U, Q>): Promise<Written<U, Q>>;
  delete(documentId: string, query?: Pick<Query<U>, 'locale'>): Promise<void>;
}

interface Single<U extends Uid> {
  find<const Q extends Query<U> = {}>(query?: Valid<U, Q>): Promise<Reply<U, Q>>;
  update<const Q extends Query<U> = {}>(data: Input<U>, query?: Valid<U, Q>): Promise<Written<U, Q>>;
  delete(query?: Pick<Query<U>, 'locale'>): Promise<void>;
}

// A draft may be incomplete, and its writer gets only its ids and times back unless they may read drafts.
type NewInput<U extends Uid, Q> = [Option<Q, 'status'>] extends ['draft']
  ? Input<U>
  : Input<U> & { [K in Part<U, 'required'> & string]: unknown };
type Written<U extends Uid, Q> = ['draft', Part<U, 'readsDrafts'>] extends [Option<Q, 'status'>, false]
  ? Reply<U, { fields: 'createdAt,updatedAt' }>
  : Reply<U, Q>;

type Paging = ({ page?: number; pageSize?: number } | { start?: number; limit?: number }) & { withCount?: boolean };
type Pagination<P> = [KeysOf<P> & ('start' | 'limit')] extends [never]
  ? { page: number; pageSize: number } & Totals<P, 'pageCount' | 'total'>
  : { start: number; limit: number } & Totals<P, 'total'>;
type Totals<P, K extends string> = false extends Option<P, 'withCount'> ? {} : Record<K, number>;

// These read the tables above.
type Get<T, K> = T extends unknown ? (K extends keyof T ? T[K] : never) : never;
type Option<Q, K> = Q extends unknown ? (K extends keyof Q ? Q[K] : undefined) : never;
type Part<U, K> = Get<Get<Models, U>, K>;
type KeysOf<T> = T extends unknown ? keyof T & string : never;
type FieldName<U> = KeysOf<Part<U, 'fields'>>;
type LinkName<U> = KeysOf<Part<U, 'links'>>;
type Link<U, K> = Get<Part<U, 'links'>, K>;
type Target<U, K> = Get<Link<U, K>, 'to'> & Uid;

// These say what a query may hold.
type Direction = '' | ':asc' | ':desc' | ':ASC' | ':DESC';
type Order<U> = \`\${FieldName<U>}\${Direction}\${'' | \`,\${string}\`}\` | \`\${LinkName<U>}.\${string}\`;
type Path<U> = '*' | \`\${LinkName<U>}\${'' | \`.\${string}\` | \`,\${string}\`}\`;
type Populate<U> = Path<U> | readonly Path<U>[] | { [K in LinkName<U>]?: boolean | '*' | LinkQuery<U, K> };
type LinkQuery<U, K> = [Get<Link<U, K>, 'tag'>] extends [never]
  ? NestedQuery<Target<U, K>> & { count?: boolean; start?: number; limit?: number }
  : Selection<Target<U, K>> & { count?: boolean; on?: { [T in Target<U, K>]?: boolean | '*' | NestedQuery<T> } };
type NestedKey = 'fields' | 'populate' | 'filters' | 'sort';
type NestedQuery<U extends Uid> = Pick<Query<U>, NestedKey>;

// TypeScript allows unknown keys in an inferred argument, and cannot list every path, so these turn both into never.
type Valid<U extends Uid, Q, Allowed = Query<U>> = Q & NoInfer<Checked<U, Q, keyof Allowed>>;
type Checked<U, Q, Keys> = Q extends object
  ? {
      [K in keyof Q]: K extends Keys
        ? K extends 'populate' ? CheckedPopulate<U, Q[K]>
        : K extends 'on' ? { [T in keyof Q[K]]: T extends U ? Checked<T, Q[K][T], NestedKey> : never }
        : K extends 'fields' ? (Names<Q[K]> extends FieldName<U> | '*' ? unknown : never)
        : K extends 'filters' ? Exact<Q[K], Part<U, 'filters'>>
        : K extends 'pagination' ? Exact<Q[K], Paging>
        : unknown
        : never;
    }
  : Q;
type CheckedPopulate<U, P> = P extends Listed
  ? false extends IsPath<U, Names<P>> ? never : P
  : { [K in keyof P]: K extends LinkName<U> ? Checked<Target<U, K>, P[K], keyof LinkQuery<U, K>> : never };
type IsPath<U, P> = P extends '*' | LinkName<U>
  ? true
  : P extends \`\${infer K extends LinkName<U>}.\${infer Rest}\` ? IsPath<Target<U, K>, Rest> : false;
type Exact<T, Allowed> = unknown extends Allowed
  ? T
  : T extends readonly unknown[]
    ? { [I in keyof T]: Exact<T[I], Extract<Allowed, readonly unknown[]>[number]> }
    : T extends object
      ? { [K in keyof T]: K extends KeysOf<Objects<Allowed>> ? Exact<T[K], Get<Objects<Allowed>, K>> : never }
      : T;
type Objects<T> = Exclude<Extract<T, object>, readonly unknown[]>;

// These bring each way to write fields and populate to one form.
type Listed = string | readonly string[];
type Names<L> = L extends readonly (infer Item)[] ? Split<Item> : Split<L>;
type Split<S> = S extends \`\${infer A},\${infer B}\` ? A | Split<B> : S;
type Head<P> = P extends \`\${infer K}.\${string}\` ? K : P;
type Tail<P, K> = P extends \`\${K & string}.\${infer Rest}\` ? Rest : never;
type Wanted<P> = { [K in keyof P]-?: [Extract<P[K], false | undefined>] extends [never] ? K : never }[keyof P];
type Populated<U, P> = P extends Listed
  ? '*' extends Names<P> ? LinkName<U> : Head<Names<P>>
  : P extends object ? Wanted<P> : never;
type OptionsOf<V> = V extends '*' ? { populate: '*' } : V extends object ? V : {};
type Nested<P, K> = P extends Listed ? { populate: Tail<Names<P>, K>[] } : OptionsOf<Get<P, K>>;
type Selected<U, F> = F extends Listed
  ? '*' extends Names<F> ? FieldName<U> : Names<F> | 'id' | 'documentId'
  : FieldName<U>;

// These build a reply. Empty is null for drafts, in which even a required field may have no value.
type Flat<T> = { [K in keyof T]: T[K] } & {};
type Shape<U, Q, Empty> = U extends Uid
  ? Flat<Values<U, Option<Q, 'fields'>, Empty> & Links<U, Option<Q, 'populate'>, Empty>>
  : never;
type Values<U, F, Empty> = {
  [K in FieldName<U> & Selected<U, F>]:
    | Get<Part<U, 'fields'>, K>
    | (K extends 'id' | 'documentId' | 'createdAt' | 'updatedAt' | 'locale' ? never : Empty);
};
type Links<U, P, Empty> = { [K in LinkName<U> & Populated<U, P>]: Linked<Link<U, K>, Nested<P, K>, Empty> };
type Linked<L, Q, Empty> = L extends { value: infer Value }
  ? Value
  : Q extends { count: true }
    ? { count: number }
    : L extends { many: true }
      ? Item<Get<L, 'to'>, Get<L, 'tag'>, Q, Empty>[]
      : Item<Get<L, 'to'>, Get<L, 'tag'>, Q, Empty> | null;
type Item<U, Tag, Q, Empty> = [Tag] extends [never]
  ? Shape<U, Q, Empty>
  : U extends (Q extends { on: infer On } ? Wanted<On> : unknown)
    ? Flat<{ [K in Tag & string]: U } & Shape<U, Q extends { on: infer On } ? OptionsOf<Get<On, U>> : Q, Empty>>
    : never;
`;
