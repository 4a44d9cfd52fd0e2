// The preview and the replacement of a phrase across the site.
import { setImmediate } from 'node:timers/promises';
import { continueAsJob, errors, outsideChangeSet, type McpCallContext } from 'mortise-cms/internal';
import { callerOf, changeSetsOf } from '../../../change-sets/index.ts';
import type { Row } from '../../../../shared/result-size.ts';
import type { GuardedType } from '../guarded-type.ts';
import { sitePage, typesFrom, typesToSearch, type DocumentRows, type PageArgs, type SitePage } from '../site-pages.ts';
import { localeAmong } from '../translations.ts';
import { countMatches, findPhrase, replacePhrase, type TextSearch } from './documents.ts';
import { Phrase, type PhraseOptions } from './phrase.ts';

/** Work that takes longer than this, or changes more documents, goes on as a job. */
const FOREGROUND = { ms: 15_000, documents: 200 };
const DOCUMENTS_PER_COMMIT = 10;
const MOST_FAILURES_LISTED = 20;

export interface PhraseArgs extends Partial<PhraseOptions>, PageArgs {
  type?: string;
  locale?: string;
  except?: string[];
}

async function searchOf(call: McpCallContext, args: PhraseArgs): Promise<[GuardedType[], TextSearch]> {
  const { find = '', except } = args;
  const types = typesToSearch(call, args.type);
  const locale = await localeAmong(types, args.locale);
  if (find.trim() === '') throw new errors.ValidationError('"find" must have more than spaces.');
  const search = {
    phrase: new Phrase({ ...args, find }),
    locale,
    except: new Set(except),
    isReplacing: args.replace !== undefined,
  };
  // A type without locales belongs to none, so it is searched only if no locale is named, or it is named itself.
  return [locale && !args.type ? types.filter(({ model }) => model.localized) : types, search];
}

export async function findText(call: McpCallContext, args: PhraseArgs): Promise<SitePage> {
  const [types, search] = await searchOf(call, args);
  return sitePage(call, types, args, async function* (type, options): AsyncGenerator<DocumentRows> {
    for await (const { found } of findPhrase(type, search, options)) {
      for (const { documentId, locales } of found) {
        const rows = locales.flatMap(({ locale, values }) =>
          values.flatMap(({ path, fields, matches }) => {
            const shared = (type.model.localized && fields[0]!.shared) || undefined;
            return matches.map(({ text, skipped }) => ({ locale, path: path.join('.'), shared, text, skipped }));
          }),
        );
        yield { documentId, rows };
      }
    }
  });
}

/** This is the checkpoint of a job, and all but `cursor` is the result. */
interface Progress {
  changeSet: number | undefined;
  cursor?: string;
  documents: number;
  replaced: number;
  skipped: number;
  failures: number;
  failed: Row[];
}

class Replacement {
  progress: Progress;
  readonly #call: McpCallContext;
  readonly #search: TextSearch;
  readonly #title: string;

  constructor(call: McpCallContext, search: TextSearch, title: string) {
    const start = { changeSet: call.changeSet, documents: 0, replaced: 0, skipped: 0, failures: 0, failed: [] };
    this.progress = (call.checkpoint as Progress | undefined) ?? start;
    this.#call = call;
    this.#search = search;
    this.#title = title;
  }

  /** Writes some documents together with the checkpoint, so that a job which starts again repeats none. */
  async write(type: GuardedType, documentIds: string[], skipped: number, last: string): Promise<void> {
    const { strapi } = this.#call;
    const [sets, caller] = [changeSetsOf(strapi), callerOf(this.#call)];
    const commit = async (): Promise<Progress> => {
      const next = { ...structuredClone(this.progress), cursor: `${type.slug}/${last}` };
      next.skipped += skipped;
      for (const documentId of documentIds) await setImmediate().then(() => this.#replaceIn(type, documentId, next));
      await outsideChangeSet(() => this.#call.saveCheckpoint(next));
      return next;
    };
    if (documentIds.length === 0) {
      this.progress = { ...this.progress, cursor: `${type.slug}/${last}`, skipped: this.progress.skipped + skipped };
      return;
    }
    this.progress.changeSet ??= (await sets.create(caller, { title: this.#title })).id;
    const transaction = (): Promise<Progress> => strapi.db.transaction(commit);
    const { changeSet } = this.progress;
    this.progress = await (changeSet === this.#call.changeSet
      ? transaction()
      : sets.run(caller, changeSet, 'write', transaction));
    this.#call.progress(this.progress.documents, undefined, `${this.progress.replaced} replaced`);
  }

  async #replaceIn(type: GuardedType, documentId: string, progress: Progress): Promise<void> {
    try {
      const count = await type.strapi.db.transaction(() => replacePhrase(type, documentId, this.#search));
      progress.replaced += count;
      progress.documents += Math.sign(count);
    } catch (error) {
      // A set that was merged or discarded meanwhile gives a conflict, which would be the same for every document.
      if (!(error instanceof errors.ApplicationError) || error instanceof errors.ConflictError) throw error;
      if (progress.failures++ < MOST_FAILURES_LISTED)
        progress.failed.push({ type: type.slug, documentId, error: error.message.slice(0, 300) });
    }
  }
}

export async function replaceText(call: McpCallContext, args: PhraseArgs): Promise<object> {
  const [types, search] = await searchOf(call, args);
  const title = `Replace "${args.find!.slice(0, 80)}" with "${args.replace!.slice(0, 80)}"`.toWellFormed();
  const work = new Replacement(call, search, title);
  const mayBecomeJob = call.checkpoint === undefined && !call.strapi.db.inTransaction();
  const deadline = Date.now() + FOREGROUND.ms;
  for (const { type, after } of typesFrom(types, work.progress.cursor))
    for await (const { found, last } of findPhrase(type, search, { after, signal: call.signal }))
      for (let start = 0; start === 0 || start < found.length; start += DOCUMENTS_PER_COMMIT) {
        const { progress } = work;
        if (mayBecomeJob && (Date.now() > deadline || progress.documents >= FOREGROUND.documents))
          return { changeSet: progress.changeSet, ...(await continueAsJob(call, progress)) };
        const some = found.slice(start, start + DOCUMENTS_PER_COMMIT);
        const ids = some.filter((one) => countMatches(one, false) > 0).map(({ documentId }) => documentId);
        const skipped = some.reduce((sum, one) => sum + countMatches(one, true), 0);
        await work.write(type, ids, skipped, start + some.length < found.length ? some.at(-1)!.documentId : last);
      }

  const { cursor: _cursor, failed, failures, ...counts } = work.progress;
  const notes = [
    counts.replaced > 0
      ? 'Only drafts in the change set have changed. Submit it, or merge it with "publish".'
      : 'Nothing was replaced.',
    counts.skipped > 0 && 'find_text says why each match is skipped.',
  ];
  return { ...counts, ...(failures > 0 && { failures, failed }), note: notes.filter(Boolean).join(' ') };
}
