import type { SchemaDefinition } from '../../../kernel/index.ts';
import { contentTypes } from './content-types.ts';
import { curried, traverseEntity, type Place, type Visitor } from './traverse.ts';

const removeWhere =
  (test: (visit: Parameters<Visitor>[0]) => boolean): Visitor =>
  (visit, edit) =>
    test(visit) && edit.remove(visit.key);

const isWithin = (path: string, field: string): boolean => path === field || path.startsWith(`${field}.`);

export const visitors = {
  removePassword: removeWhere(({ attribute }) => attribute?.type === 'password'),
  removePrivate: removeWhere(
    ({ schema, key, attribute }) => !!attribute && contentTypes.isPrivateAttribute(schema as SchemaDefinition, key),
  ),
  removeDynamicZones: removeWhere(({ attribute }) => contentTypes.isDynamicZoneAttribute(attribute)),
  removeMorphToRelations: removeWhere(({ attribute }) => contentTypes.isMorphToRelationalAttribute(attribute)),
  /** Null restricts every field. */
  removeRestrictedFields: (fields: string[] | null = null): Visitor =>
    removeWhere(({ path }) => fields === null || fields.some((field) => isWithin(path.attribute ?? '', field))),
  /** Null allows every field. */
  removeDisallowedFields: (fields: string[] | null = null): Visitor =>
    removeWhere(
      ({ path: { attribute: path } }) =>
        fields !== null && path !== null && !fields.some((field) => isWithin(path, field) || isWithin(field, path)),
    ),
};

const removeSecrets: Visitor = (visit, edit) => {
  visitors.removePassword(visit, edit);
  visitors.removePrivate(visit, edit);
};

export const sanitizers = {
  sanitizePasswords: curried((place: Place, entity: unknown) => traverseEntity(visitors.removePassword, place, entity)),
  defaultSanitizeOutput: (place: Place, entity: unknown): Promise<unknown> =>
    traverseEntity(removeSecrets, place, entity),
};
