import {
  modelOfItem,
  type ComponentField,
  type Field,
  type Model,
  type MorphField,
  type Values,
} from '../content/index.ts';
import { errors, isRecord, suggest } from '../utils/index.ts';
import { canFollow, canWriteField, readableTypes } from './guard.ts';
import type { ApiRequest } from './query.ts';

/** Handles a key that the caller may not write. The key stays if this returns true. */
type OnRefused = (model: Model, key: string, path: string) => boolean;

/** As in Strapi, these keys are accepted and ignored, since `status` and `locale` in the query decide them. */
const IGNORED = ['publishedAt', 'locale'];

const isWritable = ({ guards }: ApiRequest, field: Field): boolean => canWriteField(guards('published'), field);

/** Says whether the caller may find every type that the links of a polymorphic relation name. */
function mayLink({ guards }: ApiRequest, field: MorphField, value: unknown): boolean {
  const types = readableTypes(guards('published'), field);
  const links = isRecord(value) ? [value, value.set, value.connect, value.disconnect] : [value];
  return links.flat().every((link) => !isRecord(link) || link.__type == null || types.has(link.__type as string));
}

function walkItems(
  request: ApiRequest,
  field: ComponentField,
  value: unknown,
  path: string,
  refuse: OnRefused,
): unknown {
  if (Array.isArray(value)) return value.map((item) => (isRecord(item) ? walkItem(item) : item));
  return isRecord(value) ? walkItem(value) : value;

  function walkItem(item: Values): Values {
    const component = modelOfItem(field, item);
    if (component) return walk(request, component, item, path, refuse);
    const uids = field.components.map(({ uid }) => uid);
    throw new errors.ValidationError(`Each item of ${path} needs "__component". Use one of: ${uids.join(', ')}.`);
  }
}

function walk(request: ApiRequest, model: Model, data: Values, parentPath: string, refuse: OnRefused): Values {
  const entries = Object.entries(data).flatMap(([key, value]): [string, unknown][] => {
    const field = model.fields.get(key);
    const path = parentPath ? `${parentPath}.${key}` : key;
    if (parentPath ? key === '__component' : IGNORED.includes(key)) return parentPath ? [[key, value]] : [];
    if (!field || !isWritable(request, field) || (field.kind === 'morph' && !mayLink(request, field, value)))
      return refuse(model, key, path) ? [[key, value]] : [];
    return [[key, field.kind === 'component' ? walkItems(request, field, value, path, refuse) : value]];
  });
  return Object.fromEntries(entries);
}

function walkAll(request: ApiRequest, data: unknown, refuse: OnRefused): unknown {
  if (Array.isArray(data)) return data.map((one) => walkAll(request, one, refuse));
  return isRecord(data) ? walk(request, request.model, data, '', refuse) : data;
}

function adviceFor(request: ApiRequest, model: Model, key: string): string {
  const field = model.fields.get(key);
  if (field?.system) return 'The server sets it, so leave it out.';
  if (field?.kind === 'relation' && !field.private && !canFollow(request.guards('published'), field))
    return `Linking needs the grant ${field.target.uid}.find.`;
  if (field?.kind === 'morph' && !field.private) return 'Each "__type" must be a type that you have the grant to find.';
  const names = model.declared.flatMap((other) => (!other.private && isWritable(request, other) ? other.name : []));
  return suggest(key, names);
}

export function validateInput(request: ApiRequest, data: unknown): void {
  walkAll(request, data, (model, key, path) => {
    const place = path === key ? '' : ` at ${path.slice(0, 300)}`;
    const message = `Invalid key ${key.slice(0, 100)}${place}. ${adviceFor(request, model, key)}`;
    throw new errors.ValidationError(message, { key, path, source: 'body' });
  });
}

/** Without `strictParams`, a key that is no field stays for the app's own code to read. */
export const sanitizeInput = (request: ApiRequest, data: unknown): unknown =>
  walkAll(request, data, (model, key) => !request.strictParams && !model.fields.has(key));
