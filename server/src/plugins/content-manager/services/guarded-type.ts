import {
  errors,
  FILE_UID,
  remember,
  suggest,
  type Content,
  type Core,
  type McpCallContext,
  type McpHandlerContext,
} from 'mortise-cms/internal';
import { HOW_TO_ADD_LOCALE } from '../../../shared/locales.ts';
import { managedTypes, slugOf, typeNamed } from '../../../shared/content-types.ts';

/** A single type needs no `documentId`. */
export interface DocumentAddress {
  documentId?: string;
  locale?: string;
}

/** A guarded type is a content type as one caller's permissions let them use it. It is cached for each guard. */
export class GuardedType {
  readonly strapi: Core.Strapi;
  readonly model: Content.Model;
  readonly guard: Content.Guard;
  readonly slug: string;
  readonly documents: Content.DocumentService;

  constructor(strapi: Core.Strapi, uid: string, guard: Content.Guard) {
    this.strapi = strapi;
    this.model = strapi.content.model(uid);
    this.guard = guard;
    this.slug = slugOf(uid);
    this.documents = strapi.documents.as(guard)(uid);
  }

  get isSingle(): boolean {
    return this.model.kind === 'singleType';
  }

  access(action: Content.Action): Content.Access {
    return this.strapi.content.access(this.model.uid, action, this.guard);
  }

  /** Gives the fields that the caller may query. A view counts towards the limits of one query, so it is never reused. */
  view(): Content.View {
    return this.strapi.content.view(this.model.uid, this.guard);
  }

  /** Lists the locales in which the caller may take one of these actions. */
  async locales(actions: readonly Content.Action[]): Promise<string[]> {
    const accesses = actions.map((action) => this.access(action)).filter(({ allowed }) => allowed);
    const { codes } = await this.strapi.content.locales();
    return codes.filter((code) => accesses.some(({ locales }) => !locales || locales.includes(code)));
  }

  /** Checks the given locale, or the default one. It gives undefined for a type that is not localized. */
  async locale(actions: readonly Content.Action[], given: string | undefined): Promise<string | undefined> {
    if (!this.model.localized) return undefined;
    const code = given ?? (await this.strapi.content.locales()).default;
    const usable = await this.locales(actions);
    if (usable.includes(code)) return code;
    if (code === '*')
      throw new errors.ValidationError(
        `This call works on one locale, so "locale" cannot be "*". Give one of: ${usable.join(', ')}.` +
          (actions[0] === 'read'
            ? ' meta.availableLocales names those of a document, and list_translations what is missing.'
            : '') +
          (actions[0] === 'publish' && this.model.draftAndPublish
            ? ` publish_${this.slug} takes "locales": ["*"].`
            : ''),
      );
    throw new errors.ValidationError(
      `The ${given ? 'locale' : 'default locale'} "${code.slice(0, 40)}" is not one that you can ${actions[0]}. ` +
        `Give "locale". ${suggest(code, usable)}` +
        ((await this.strapi.content.locales()).codes.includes(code) ? '' : ` ${HOW_TO_ADD_LOCALE}`),
    );
  }

  /** This ignores permissions, because a single type must never get a second document. */
  async singleId(): Promise<string | undefined> {
    return (await this.strapi.db.query(this.model.uid).findOne({ select: 'documentId' }))?.documentId;
  }

  async documentId(address: DocumentAddress): Promise<string> {
    const documentId = address.documentId ?? (await this.singleId());
    if (documentId === undefined) throw this.notFound(address);
    return documentId;
  }

  /** A document that the caller may not see gets the same words as one that does not exist. */
  notFound({ documentId, locale }: DocumentAddress, version: string = ''): Error {
    const what = `${version && `${version} `}${this.slug}${this.isSingle ? '' : ` "${documentId?.slice(0, 100)}"`}`;
    const advice = documentId?.includes('/')
      ? ' In an id from search, the documentId is the second of the parts between slashes.'
      : ` Check its documentId with list_${this.slug}.${locale ? ' It may exist in other locales only.' : ''}`;
    return new errors.NotFoundError(
      `Document not found: there is no ${what}${locale ? ` in the locale "${locale}"` : ''}.${this.isSingle ? '' : advice}`,
    );
  }
}

type Caller = Pick<McpHandlerContext, 'userAbility' | 'user'>;

export const ACTIONS: readonly Content.Action[] = ['read', 'create', 'update', 'delete', 'publish'];

const cache = new WeakMap<Content.Guard, Map<string, GuardedType>>();

export function guardedType(strapi: Core.Strapi, { userAbility, user }: Caller, uid: string): GuardedType {
  const guard = strapi.content.guardFor(userAbility, user.id);
  const types = remember(cache, guard, () => new Map());
  return remember(types, uid, () => new GuardedType(strapi, uid, guard));
}

/** Gives the managed types, and those in `alsoUids`, on which the caller may take any of the actions. */
export const permittedTypes = (
  call: McpCallContext,
  actions: readonly Content.Action[],
  alsoUids: string[] = [],
): GuardedType[] =>
  [...managedTypes(call.strapi).map(({ uid }) => uid), ...alsoUids]
    .map((uid) => guardedType(call.strapi, call, uid))
    .filter((type) => actions.some((action) => type.access(action).allowed));

/** Finds a permitted type, or the media library, by any of its names. */
export function findTypeByName(call: McpCallContext, name: string, actions: readonly Content.Action[]): GuardedType {
  const types = permittedTypes(call, actions, [FILE_UID]);
  const schemas = types.map(({ model }) => call.strapi.contentTypes[model.uid]!);
  const uid = typeNamed(name, schemas);
  if (uid) return guardedType(call.strapi, call, uid);
  const slugs = types.map(({ slug }) => slug);
  throw new errors.ValidationError(`There is no type "${name.slice(0, 100)}". ${suggest(name, slugs)}`);
}
