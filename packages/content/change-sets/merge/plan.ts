// Works out what a merge makes of one document's rows. Nothing here reads or writes the database.
import { changedFields, sameValue } from '../../compare/difference.ts';
import { merge, type Conflict, type Resolution, type Sides } from '../../compare/merge.ts';
import { mapSides } from '../../compare/paragraphs.ts';
import type { Status } from '../../query/params.ts';
import { FILE_UID, FOLDER_UID, type Model, type StoredField, type StoredRow } from '../../schema/model.ts';
import { isEditable, sharedFields, valuesOf } from '../../write/call.ts';
import {
  differs,
  isLeftToPublish,
  localesOf,
  mergeFieldsOf,
  rowsIn,
  STATUSES,
  versionsIn,
  wasWritten,
  type Versions,
} from './versions.ts';

/** This is the path of a conflict in which one side removed a row. */
export const WHOLE_ROW = '*';

export interface RowConflict extends Conflict {
  locale: string;
  status: Status;
}

export interface PlanOptions {
  isRevert?: boolean;
  publish?: boolean;
  /** What the site has wins every conflict. */
  skipConflicts?: boolean;
  resolution?: Pick<RowConflict, 'locale' | 'status' | 'path'> & { choice: Resolution };
}

export interface Plan {
  /** These are the document's rows after the merge. A new one has the id 0 if the set holds none for it. */
  rows: StoredRow[];
  /** With these as the base of `rows`, another merge finds only the conflicts that are still open. */
  nextBase: StoredRow[];
  conflicts: RowConflict[];
  /** Publishing these locales makes live what was changed outside the set, in these fields. */
  changedOutside: { locale: string; fields: StoredField[] }[];
}

type Row = StoredRow | undefined;
type Outcome<Value> = [value: Value, base: Value];

const timeAfter = (row: Row): string =>
  new Date(Math.max(Date.now(), row ? Date.parse(row.updatedAt) + 1 : 0)).toISOString();

const countsAsPublished = ({ draft, published }: Versions): boolean =>
  draft !== undefined && published !== undefined && draft.updatedAt <= published.updatedAt;

/** These paths follow from the tree of folders, and the upload plugin corrects them after a merge, so they never conflict. */
const isFolderPath = ({ uid }: Model, name: string): boolean =>
  (uid === FILE_UID && name === 'folderPath') || (uid === FOLDER_UID && name === 'path');

class Planner {
  readonly #model: Model;
  readonly #sides: Sides<readonly StoredRow[]>;
  readonly #options: PlanOptions;
  readonly #conflicts = new Map<string, RowConflict>();
  readonly #changedOutside: Plan['changedOutside'] = [];
  /** The draft of this locale is published whole. */
  #publishedLocale: string | undefined;
  /** One side deleted this locale, and a resolution keeps it. */
  #keptLocale: string | undefined;

  constructor(model: Model, sides: Sides<readonly StoredRow[]>, options: PlanOptions) {
    this.#model = model;
    this.#sides = sides;
    this.#options = options;
  }

  plan(): Plan {
    const { base, mine, theirs } = this.#sides;
    const outcomes = localesOf(base, mine, theirs).map((locale) => this.#locale(locale));
    return {
      rows: this.#withSharedLive(this.#withSharedKept(rowsIn(outcomes.map(([value]) => value)))),
      nextBase: rowsIn(outcomes.map(([, next]) => next)),
      conflicts: [...this.#conflicts.values()],
      changedOutside: this.#changedOutside,
    };
  }

  #locale(locale: string): Outcome<Versions> {
    const sides = mapSides(this.#sides, (rows) => versionsIn(this.#model, rows, locale));
    const { base, mine, theirs } = sides;
    if (base.draft && (!mine.draft || !theirs.draft)) return this.#removedLocale(locale, sides);
    const [drafts, lives] = STATUSES.map((status) => mapSides(sides, (versions) => versions[status]));
    let [draft, baseDraft] = this.#row(locale, 'draft', drafts!);
    if (draft && draft !== theirs.draft) draft = this.#nextDraft(draft, drafts!);
    if (draft && this.#publishesDraft(sides)) {
      this.#noteOutsideChanges(sides, draft);
      this.#publishedLocale = locale;
      const id = (theirs.published ?? mine.published)?.id ?? 0;
      const published = { ...draft, id, publishedAt: new Date().toISOString(), _draft: false };
      return [
        { draft, published },
        { draft: baseDraft, published: theirs.published },
      ];
    }
    let [published, basePublished] = this.#published(locale, lives!, base.draft);
    // Only the times say whether a draft differs from its published row, so they must agree with the values.
    if (draft && published && (draft !== theirs.draft || published !== theirs.published)) {
      const isLevel = countsAsPublished(mine) && !differs(this.#model.stored, draft, published);
      if (published === theirs.published) draft = isLevel ? { ...draft, updatedAt: published.updatedAt } : draft;
      else if (isLevel) published = { ...published, updatedAt: draft.updatedAt };
      else if (published.updatedAt >= draft.updatedAt && differs(this.#model.stored, draft, published))
        published = { ...published, updatedAt: new Date(Date.parse(draft.updatedAt) - 1).toISOString() };
    }
    return [
      { draft, published },
      { draft: baseDraft, published: basePublished },
    ];
  }

  /** One side deleted the locale. That stands, unless the other side changed or published it. */
  #removedLocale(locale: string, sides: Sides<Versions>): Outcome<Versions> {
    const { base, mine, theirs } = sides;
    const [kept, remover] = mine.draft ? [mine, 'theirs' as const] : [theirs, 'mine' as const];
    // A change to a shared field lives on in the other locales.
    const fields = this.#model.stored.filter(
      ({ name, shared }) => (!shared || this.#sides[remover].length === 0) && !isFolderPath(this.#model, name),
    );
    if (!STATUSES.some((status) => kept[status] && differs(fields, base[status], kept[status])))
      return [sides[remover], theirs];
    const side = this.#settle(
      locale,
      'draft',
      mapSides(sides, ({ draft }) => draft),
    );
    if (side) this.#keptLocale = locale;
    if (side !== 'mine') return side ? [theirs, theirs] : [mine, base];
    // Keeping an edit does not publish again what someone has deleted.
    const published = wasWritten(this.#model, base.published, mine.published) ? mine.published : undefined;
    return [{ draft: mine.draft, published }, theirs];
  }

  #published(locale: string, rows: Sides<Row>, baseDraft: Row): Outcome<Row> {
    const { base, mine, theirs } = rows;
    const { isRevert } = this.#options;
    const isNewlyPublished = mine && mine.publishedAt !== base?.publishedAt;
    const isContested = mine
      ? base && !theirs && isNewlyPublished && !isRevert
      : base && theirs && differs(this.#model.stored, base, theirs);
    if (isContested) {
      const side = this.#settle(locale, 'published', rows);
      return side ? [rows[side], theirs] : [mine, base];
    }
    if (base && !(mine && theirs)) return [undefined, theirs];
    const start = base ?? (mine && theirs && (isRevert ? mine : baseDraft));
    const [row, next] = this.#row(locale, 'published', { base: start, mine, theirs });
    if (!row || row === theirs || !isNewlyPublished) return [row, next];
    const publishedAt = isRevert ? mine.publishedAt : new Date().toISOString();
    const stamps = { publishedAt, updatedAt: mine.updatedAt, updatedBy: mine.updatedBy, _version: mine._version };
    // A later publish by someone else keeps its date.
    return [theirs && base && theirs.publishedAt !== base.publishedAt ? row : { ...row, ...stamps }, next];
  }

  /** Gives their row itself if the merge leaves it alone. */
  #row(locale: string, status: Status, rows: Sides<Row>): Outcome<Row> {
    const model = this.#model;
    const { base, mine, theirs } = this.#withSharedEdits(status, rows);
    if (!mine || !wasWritten(model, base, mine)) return [rows.theirs, rows.theirs];
    if (!theirs) return [mine, undefined];
    const { resolution, skipConflicts } = this.#options;
    const isShared = (path: string): boolean => model.fields.get(path.split('.')[0]!)?.shared === true;
    const applies = resolution?.status === status && (resolution.locale === locale || isShared(resolution.path));
    const { values, nextBase, conflicts } = merge(
      mergeFieldsOf(model),
      { base: base ?? {}, mine, theirs },
      skipConflicts ? 'theirs' : applies ? { [resolution.path]: resolution.choice } : {},
    );
    for (const conflict of conflicts) {
      const key = `${isShared(conflict.path) ? '' : locale} ${status} ${conflict.path}`;
      if (!this.#conflicts.has(key) && !isFolderPath(model, conflict.path))
        this.#conflicts.set(key, { locale, status, ...conflict });
    }
    return [{ ...theirs, ...values }, rows.theirs && { ...theirs, ...nextBase }];
  }

  /** A row that only one side has still gets the other side's edits to the fields that all locales share. */
  #withSharedEdits(status: Status, rows: Sides<Row>): Sides<Row> {
    const [model, added] = [this.#model, rows.mine ?? rows.theirs];
    if (!model.localized || !added || rows.base) return rows;
    const shared = sharedFields(model);
    // All drafts of a side agree on these fields, but its published rows need not.
    const sibling = [
      ...localesOf(this.#sides.base).map((locale) =>
        mapSides(this.#sides, (all) => versionsIn(model, all, locale)[status]),
      ),
      mapSides(this.#sides, (all) => (status === 'draft' ? all.find((row) => isEditable(model, row)) : undefined)),
    ].find(({ base, mine, theirs }) => base && mine && theirs);
    if (!sibling) return rows;
    if (rows.mine && rows.theirs) return { ...rows, base: valuesOf(shared, sibling.base!) as StoredRow };
    if (!differs(shared, sibling.base, rows.mine ? sibling.theirs : sibling.mine)) return rows;
    const like = mapSides(sibling, (row) => ({ ...added, ...valuesOf(shared, row!) }));
    return { base: like.base, mine: rows.mine ?? like.mine, theirs: rows.theirs ?? like.theirs };
  }

  #nextDraft(draft: StoredRow, { mine, theirs }: Sides<Row>): StoredRow {
    const isRestored = this.#options.isRevert && !theirs;
    return {
      ...draft,
      updatedAt: timeAfter(theirs),
      updatedBy: mine?.updatedBy ?? draft.updatedBy,
      _version: Math.max((theirs?._version ?? 0) + 1, (mine?._version ?? 0) + (isRestored ? 1 : 0)),
    };
  }

  #publishesDraft({ base, mine }: Sides<Versions>): boolean {
    const model = this.#model;
    if (!model.draftAndPublish || this.#options.isRevert || (base.published && !mine.published)) return false;
    // A write that changed no value publishes nothing new, but must not leave a published document marked as modified.
    const isLevel = wasWritten(model, base.draft, mine.draft) && !differs(model.stored, mine.published, mine.draft);
    if (this.#options.publish && (isLevel || isLeftToPublish(model, base, mine))) return true;
    const isStaged = mine.published && mine.published.publishedAt !== base.published?.publishedAt;
    return Boolean(isStaged) && countsAsPublished(mine) && !differs(model.stored, mine.published, mine.draft);
  }

  #noteOutsideChanges({ base, mine, theirs }: Sides<Versions>, draft: StoredRow): void {
    const isSame = (name: string, a: Row, b: Row): boolean => sameValue(a?.[name], b?.[name]);
    const fields = this.#model.stored.filter(
      ({ name }) =>
        !isSame(name, theirs.draft, theirs.published) &&
        !(isSame(name, draft, mine.draft) && isSame(name, base.published, theirs.published)),
    );
    if (fields.length > 0) this.#changedOutside.push({ locale: draft.locale, fields });
  }

  /** Like a restored locale, a kept one has the shared fields that the others have. */
  #withSharedKept(rows: StoredRow[]): StoredRow[] {
    if (!this.#keptLocale) return rows;
    const model = this.#model;
    const { draft } = versionsIn(model, rows, this.#keptLocale);
    const sibling = rows.find((row) => row !== draft && isEditable(model, row));
    return rows.map((row) => (sibling && row === draft ? { ...row, ...valuesOf(sharedFields(model), sibling) } : row));
  }

  /** As with any publish, shared fields go live in the other published locales too. */
  #withSharedLive(rows: StoredRow[]): StoredRow[] {
    if (!this.#publishedLocale) return rows;
    const model = this.#model;
    const source = versionsIn(model, rows, this.#publishedLocale).published!;
    return rows.map((row) => {
      const differing = row._draft ? [] : changedFields(sharedFields(model), row, source);
      if (differing.length === 0) return row;
      const [live, { draft }] = [{ ...row, ...valuesOf(differing, source) }, versionsIn(model, rows, row.locale)];
      return draft && !differs(model.stored, draft, live) ? { ...live, updatedAt: draft.updatedAt } : live;
    });
  }

  /** Gives the side that was chosen for a row that one side removed, or else notes the conflict. */
  #settle(locale: string, status: Status, rows: Sides<Row>): 'mine' | 'theirs' | undefined {
    const { resolution: given, skipConflicts } = this.#options;
    if (skipConflicts) return 'theirs';
    const applies = given?.path === WHOLE_ROW && given.locale === locale && given.status === status;
    if (applies && typeof given.choice === 'string') return given.choice;
    const conflict = { locale, status, path: WHOLE_ROW, fields: [], ...mapSides(rows, (row) => row ?? null) };
    this.#conflicts.set(`${locale} ${status} ${WHOLE_ROW}`, conflict);
    return undefined;
  }
}

/** `mine` is what the set wants, and `theirs` is what the site has now. For a revert, `base` is what the merge left. */
export const planDocument = (model: Model, sides: Sides<readonly StoredRow[]>, options: PlanOptions = {}): Plan =>
  new Planner(model, sides, options).plan();
