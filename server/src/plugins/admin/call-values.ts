import { FILE_UID, isRecord, surelyAllows, type Content, type Core, type McpToolInfo } from 'mortise-cms/internal';
import { managedTypes, slugOf } from '../../shared/content-types.ts';
import { parsePath } from '../../shared/paths.ts';
import { HIDDEN } from './difference/fields.ts';
import type { PanelRequest } from './route.ts';

/** These arguments of the content tools say where and how to act, and hold no content. */
const PLAIN_ARGUMENTS = new Set(
  `type field documentId locale status publicationFilter sort page pageSize fields richText clear discardDraft
   revisionId action before expectedVersion dryRun`.split(/\s+/),
);

export interface RecordedCall {
  tool: McpToolInfo | undefined;
  args?: unknown;
  /** A call that waits for approval has a preview of its change. */
  change?: unknown;
  /** The admin or one of their tokens made the call, and so has seen its reply. */
  isOwn: boolean;
}

export interface VisibleCall {
  args: unknown;
  change: unknown;
  /** Whether the admin may read the call's message, details and error, which can quote any of its values. */
  showsReply: boolean;
  hasHiddenValues: boolean;
}

export const findTool = (strapi: Core.Strapi, name: string | null): McpToolInfo | undefined =>
  strapi.ai.mcp.tools().find((tool) => tool.name === name);

const mapValues = (record: object, map: (key: string, value: unknown) => unknown): object =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(key, value)]));

/** Hides the values of one document that the admin may not read. */
class DocumentValues {
  readonly #access: Content.Access;
  readonly #locale: string | undefined;
  readonly #isReadable: boolean;

  constructor(access: Content.Access, locale: string | undefined, isReadable: boolean) {
    this.#access = access;
    this.#locale = locale;
    this.#isReadable = isReadable;
  }

  get areAllReadable(): boolean {
    return surelyAllows(this.#access, 'all', this.#locale, this.#isReadable);
  }

  /** Gives the readable part of the value at `path`, which lies inside the components in `holders`. */
  at(path: readonly string[], value: unknown, holders: readonly Content.ComponentField[] = []): unknown {
    const [name, ...rest] = path;
    if (name === undefined) {
      if (Array.isArray(value)) return value.map((item) => this.at([], item, holders));
      if (isRecord(value)) return mapValues(value, (key, member) => this.at([key], member, holders));
      return value == null ? value : HIDDEN;
    }
    if (holders.length > 0 && ['id', '__component'].includes(name)) return value;
    if (holders.length > 0 && /^(\d+|-)$/.test(name)) return this.at(rest, value, holders);
    // The components of a zone may use one name for different fields, and each of them must be readable.
    const models = holders.at(-1)?.components ?? [this.#access.model];
    const fields = models.flatMap((model) => model.fields.get(name) ?? []);
    if (fields.length === 0 || !fields.every((field) => this.#mayRead(field, holders))) return HIDDEN;
    const components = fields.filter((field) => field.kind === 'component');
    if (components.length === 0) return value;
    const holder = { ...components[0]!, components: components.flatMap((field) => field.components) };
    return this.at(rest, value, [...holders, holder]);
  }

  #mayRead(field: Content.Field, holders: readonly Content.Field[]): boolean {
    if (field.attribute.type === 'password' || field.kind === 'morph') return false;
    if (field.kind === 'relation' && !surelyAllows(this.#access.through(field), [], this.#locale)) return false;
    return surelyAllows(this.#access, [...holders, field], this.#locale, this.#isReadable);
  }

  /** Hides values in a list of edits or differences, each of which has a `path`. */
  inEdits(edits: unknown): unknown {
    if (!Array.isArray(edits)) return HIDDEN;
    return edits.map((edit: unknown) => {
      if (!isRecord(edit) || typeof edit.path !== 'string') return HIDDEN;
      const path = parsePath(edit.path);
      const isPlain = (key: string): boolean => ['op', 'path', 'from', 'all', 'tooLargeToShow'].includes(key);
      return mapValues(edit, (key, value) => (isPlain(key) ? value : this.at(path, value)));
    });
  }
}

async function documentValues(request: PanelRequest, uid: string, address: unknown): Promise<DocumentValues> {
  const { content } = request.strapi;
  const given = isRecord(address) ? address : {};
  const locale = typeof given.locale === 'string' ? given.locale : (await content.locales()).default;
  const { documentId } = given;
  const query = { documentId: String(documentId), locale, fields: 'id' };
  const found =
    documentId !== undefined &&
    (await request
      .documents(uid)
      .findOne(query)
      .catch(() => null));
  return new DocumentValues(content.access(uid, 'read', request.guard), locale, Boolean(found));
}

/**
 * Hides what an admin may not see of a call. A content tool's values are shown field by field. Other tools' arguments can
 * hold any content, so they are shown only to an admin who may read all content, or who sent them in a read-only call.
 */
export async function visibleCall(request: PanelRequest, call: RecordedCall): Promise<VisibleCall> {
  const { strapi, guard } = request;
  const { tool, args, change, isOwn } = call;
  const readsAllOf = (uid: string): boolean =>
    surelyAllows(strapi.content.access(uid, 'read', guard), 'all', undefined);
  const types = managedTypes(strapi).map(({ uid }) => uid);
  if (types.every(readsAllOf) && (tool?.domain !== 'media' || readsAllOf(FILE_UID)))
    return { args, change, showsReply: true, hasHiddenValues: false };

  const isOwnRead = isOwn && (tool?.kind ?? 'read') === 'read';
  const showsAllArguments = isOwnRead || (tool?.domain === 'media' && readsAllOf(FILE_UID));
  const named = tool?.domain === 'content' && isRecord(change) ? change.type : undefined;
  const uid = types.find((each) => each === tool?.meta.contentType || slugOf(each) === named);
  const values = uid === undefined ? undefined : await documentValues(request, uid, change ?? args);

  function visibleMember(key: string, value: unknown): unknown {
    if (value == null || (tool?.domain === 'content' && PLAIN_ARGUMENTS.has(key))) return value;
    if (key === 'data' && values) return values.at([], value);
    return values && ['patch', 'replaceText', 'changes'].includes(key) ? values.inEdits(value) : HIDDEN;
  }
  const visibleOf = (whole: unknown): unknown => (isRecord(whole) ? mapValues(whole, visibleMember) : whole && HIDDEN);
  const shown = { args: showsAllArguments ? args : visibleOf(args), change: visibleOf(change) };
  const hasHiddenValues = JSON.stringify(shown) !== JSON.stringify({ args, change });
  return { ...shown, hasHiddenValues, showsReply: isOwn || (!hasHiddenValues && values?.areAllReadable === true) };
}
