// Finds what stands in the way of a merge. The review shows it, and the merge stops at it.
import { hash } from 'node:crypto';
import { errors } from '../../../utils/index.ts';
import { changedFields } from '../../compare/difference.ts';
import type { Mask } from '../../guard/mask.ts';
import type { Model, StoredField } from '../../schema/model.ts';
import { validate } from '../../write/validate.ts';
import { Claims, type Move } from './claims.ts';
import type { SetDocument } from './load.ts';
import { planDocument, type Plan, type PlanOptions } from './plan.ts';
import type { Reader } from './reader.ts';
import type { DocumentKey, SetProblem } from './types.ts';
import { localesOf, rowChanges, versionsIn, type RowChange } from './versions.ts';

export interface Problem extends Omit<SetProblem, 'stops'> {
  /** The caller may not read the document or the field. */
  isHidden: boolean;
  /** This names one state of a draft that was changed outside the set. */
  outsideChange?: string;
}

export interface Inspected extends Plan {
  changes: RowChange[];
}

/** This is what the inspection of one document leaves to be judged with the others. */
export interface Notes {
  moves: Move[];
  /** These are given only if they hide something. */
  masks: Masks | undefined;
}

/** The key is a locale, and one that the caller may not read has no entry. */
export type Masks = ReadonlyMap<string, Mask>;

export async function masksOf(reader: Reader, document: SetDocument): Promise<Masks> {
  const masks = new Map<string, Mask>();
  for (const locale of localesOf(document.base, document.mine, document.theirs)) {
    const mask = await reader.maskOf(document, locale);
    if (mask) masks.set(locale, mask);
  }
  return masks;
}

/** Inspects the documents of a set for one kind of merge. */
export class Inspector {
  readonly claims: Claims;
  readonly #reader: Reader;
  readonly #options: PlanOptions;
  readonly #locales: readonly string[];
  readonly #problems: Problem[] = [];
  /** This keeps the masks that hide something, since claims are judged only at the end. */
  readonly #masks = new Map<string, Masks>();

  constructor(reader: Reader, locales: readonly string[], options: PlanOptions) {
    this.claims = new Claims(reader.engine.db);
    this.#reader = reader;
    this.#locales = locales;
    this.#options = options;
  }

  /** `known` saves the work where another kind of merge has the same outcome. */
  inspect(document: SetDocument, masks: Masks, known?: Inspected): Inspected & { notes: Notes; hasProblems: boolean } {
    const { model, documentId, theirs } = document;
    const plan = known ?? planDocument(model, document, this.#options);
    const changes = known?.changes ?? rowChanges(model, theirs, plan.rows);
    const problemsBefore = this.#problems.length;
    const notes = {
      moves: changes.flatMap((change) => this.claims.movesOf(model, change)),
      masks: changes.some(({ locale }) => masks.get(locale) !== true) ? masks : undefined,
    };
    this.note({ type: model.uid, documentId }, notes);
    for (const change of changes) this.#validate(document, change, masks.get(change.locale));
    for (const { locale, fields } of plan.changedOutside) {
      const { draft, published } = versionsIn(model, theirs, locale);
      const state = JSON.stringify([
        model.uid,
        documentId,
        locale,
        draft?._version,
        draft?.updatedAt,
        published?.publishedAt,
      ]);
      const path = fields.map(({ name }) => name).join(', ');
      const message =
        `This publishes what was changed outside the set, in ${path}. ` +
        'Review this document in the set, and then merge with the version of that review.';
      const isHidden = !this.#sees(model, masks.get(locale), fields);
      const found = { kind: 'changed-outside', path, message, isHidden } as const;
      this.#add(model, documentId, locale, { ...found, outsideChange: hash('sha1', state, 'base64url') });
    }
    return { ...plan, changes, notes, hasProblems: this.#problems.length > problemsBefore };
  }

  /** Stands in for `inspect`, for a document that had no problems and has not changed since. */
  note({ type, documentId }: DocumentKey, { moves, masks }: Notes): void {
    for (const move of moves) this.claims.note(move);
    if (masks) this.#masks.set(`${type} ${documentId}`, masks);
  }

  /** Call it once, after the last document. */
  async problems(pause: () => Promise<void> | undefined): Promise<Problem[]> {
    for (const { rule, documentId, locale } of await this.claims.refused(pause)) {
      const { model, fields, message } = rule;
      const masks = this.#masks.get(`${model.uid} ${documentId}`);
      const isHidden = !this.#sees(model, masks ? masks.get(locale) : true, fields as StoredField[]);
      this.#add(model, documentId, locale, { kind: 'taken', path: fields[0]?.name ?? '', message, isHidden });
    }
    return this.#problems;
  }

  #validate({ model, documentId, base, theirs }: SetDocument, change: RowChange, mask: Mask | undefined): void {
    const { before, after, locale, status } = change;
    if (!after) return;
    const { isRevert } = this.#options;
    const { guard } = this.#reader;
    const add = (path: string, message: string, isHidden: boolean = !mask): void =>
      this.#add(model, documentId, locale, { kind: 'invalid', path, message, isHidden });
    if (guard && locale && !before && !this.#locales.includes(locale))
      add('locale', `The site no longer has the locale "${locale}". Add it again, or drop this change.`);
    // Like a restore, a revert brings a row back as it was, although the rules may have become stricter.
    const isUntouched = (): boolean => rowChanges(model, base, theirs).length === 0;
    if (isRevert && isUntouched()) return;
    const isWhole = !before || (status === 'published' && before.publishedAt !== after.publishedAt);
    const requireLinks = guard !== undefined && !isRevert;
    try {
      const fields = isWhole ? model.declared : changedFields(model.declared, before, after);
      validate(fields, after, { complete: !after._draft, requireLinks, visible: mask ?? true });
    } catch (error) {
      if (!(error instanceof errors.ValidationError)) throw error;
      for (const { path, message } of (error.details as { errors: { path: string[]; message: string }[] }).errors)
        add(path.join('.'), message);
    }
  }

  #sees(model: Model, mask: Mask | undefined, fields: readonly StoredField[]): boolean {
    if (!mask) return false;
    return !this.#reader.guard || fields.every((field) => this.#reader.inside({ model, mask }, field) === true);
  }

  #add(model: Model, documentId: string, locale: string, found: Omit<Problem, 'type' | 'documentId' | 'locale'>): void {
    this.#problems.push({ type: model.uid, documentId, locale: locale || null, ...found });
  }
}
