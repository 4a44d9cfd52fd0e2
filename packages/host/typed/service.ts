import type * as Loose from '../../content/index.ts';
import type { Data, Fields, Filters, Path, Populate, Sort } from './params.ts';
import type { IsComplete, Result } from './results.ts';
import type { Model, NamesOf, OneOrList, TypeModel, TypeUid } from './schemas.ts';

/** Infers `Given` from an argument, and then checks the argument against `Allowed`, so that a stray key is refused. */
type Checked<Given, Allowed> = [Given] extends [never] ? Given : Allowed;

interface Typed<Of extends Model, Chosen, Deep, Status> {
  fields?: Checked<Chosen, Fields<Of>>;
  populate?: Checked<Deep, Populate<Of>>;
  status?: Status;
  filters?: OneOrList<Filters<Of>>;
  sort?: Sort<Of>;
  data?: Data<Of>;
}

/** Narrows the document service's parameters to what the schema allows. */
type Params<Own, Of extends Model, Chosen = never, Deep = never, Status = Loose.Status> = {
  [Name in keyof Own]: Name extends keyof Typed<Of, Chosen, Deep, Status>
    ? Typed<Of, Chosen, Deep, Status>[Name]
    : Own[Name];
};

type Found<Of extends Model, Chosen, Deep, Status> = Result<Of, Chosen, Deep, Status, IsComplete<Of, Status>> & {
  _state?: Loose.DocumentState;
};

interface Wrapped<Document> {
  one: Document;
  maybe: Document | null;
  list: Document[];
  page: { results: Document[]; pagination: Loose.Page['pagination'] };
  entries: { documentId: string; entries: Document[] };
}

type Method<Of extends Model, Own, Wrap extends keyof Wrapped<never>, Initial extends Loose.Status = 'draft'> = <
  const Chosen extends Fields<Of> = never,
  const Deep extends Populate<Of> = never,
  Status extends Loose.Status = Initial,
>(
  ...params: {} extends Own
    ? [params?: Params<Own, Of, Chosen, Deep, Status>]
    : [params: Params<Own, Of, Chosen, Deep, Status>]
) => Promise<Wrapped<Found<Of, Chosen, Deep, Status>>[Wrap]>;

type Metric<Field> =
  | { count: true | Field }
  | { countDistinct: Field }
  | { sum: Field }
  | { avg: Field }
  | { min: Field }
  | { max: Field };

interface AggregateParams<Of extends Model, Name extends string> extends Omit<Loose.AggregateParams, 'filters'> {
  filters?: OneOrList<Filters<Of>>;
  metrics: Record<Name, Metric<Path<Of>>>;
  groupBy?: OneOrList<Path<Of>>;
  over?: NamesOf<Of, { repeatable: true }>;
}

interface TypedService<Of extends Model> extends Pick<Loose.DocumentService, 'lock'> {
  findMany: Method<Of, Loose.FindParams, 'list'>;
  findFirst: Method<Of, Loose.FindParams, 'maybe'>;
  findOne: Method<Of, Loose.FindOneParams, 'maybe'>;
  findPage: Method<Of, Loose.FindParams, 'page'>;
  count(params?: Params<Loose.FindParams, Of, Fields<Of>, Populate<Of>>): Promise<number>;
  aggregate<Name extends string>(params: AggregateParams<Of, Name>): Promise<Loose.AggregateRow<Name>[]>;
  create: Method<Of, Loose.CreateParams, 'one'>;
  update: Method<Of, Loose.UpdateParams, 'maybe'>;
  delete: Method<Of, Loose.DocumentParams, 'entries'>;
  clone: Method<Of, Loose.CloneParams, 'entries'>;
  publish: Method<Of, Loose.DocumentParams, 'entries', 'published'>;
  unpublish: Method<Of, Loose.DocumentParams, 'entries'>;
  discardDraft: Method<Of, Loose.DocumentParams, 'entries'>;
  restore: Method<Of, Loose.RestoreParams, 'one'>;
}

export interface DocumentsByUid {
  // An untyped uid would match here too, but must stay loosely typed.
  <Uid extends TypeUid>(uid: Uid): string extends Uid ? Loose.DocumentService : TypedService<TypeModel<Uid>>;
  (uid: string): Loose.DocumentService;
}

export interface TypedDocuments extends DocumentsByUid, Pick<Loose.Documents, 'use'> {
  /** Gives the same service, limited to what one caller may do. */
  as(guard: Loose.Guard): DocumentsByUid;
}

/** A document as it is read, as in `DocumentOf<'api::article.article', ['author'], 'published'>`. */
export type DocumentOf<
  Uid extends TypeUid,
  Deep extends Populate<TypeModel<Uid>> = never,
  Status extends Loose.Status = 'draft',
> = Found<TypeModel<Uid>, never, Deep, Status>;

/** The `data` of a create or an update. */
export type DocumentInput<Uid extends TypeUid> = Data<TypeModel<Uid>>;
