// A polymorphic relation is a set of ordinary ones, called its branches, so that reads and writes treat each type alike.
import { FILE_UID, type Model, type MorphField, type RelationField } from './model.ts';
import { pathName, pathsTo } from './paths.ts';

/** Gives a `morphToOne` or `morphToMany` a branch for each of these types. */
export function addBranches(field: MorphField, types: readonly Model[]): MorphField {
  const { branches, ...common } = field;
  const ordinary = { kind: 'relation', media: false, owningField: undefined, exclusive: false } as const;
  for (const target of types) branches.set(target.uid, { ...common, ...ordinary, target, isBranch: true });
  return field;
}

/** Gives files their `related`, which has a branch for the inverse side of each media field. */
export function addRelatedToFiles(types: readonly Model[]): void {
  const parent = types.find(({ uid }) => uid === FILE_UID);
  if (!parent || parent.fields.has('related')) return;
  const attribute = { type: 'relation', relation: 'morphToMany' };
  const common = { name: 'related', parent, attribute, column: 'related', system: true, private: false, shared: false };
  const branches = new Map<string, RelationField>();
  for (const target of types)
    for (const path of pathsTo(target, (field) => field.kind === 'relation' && field.media)) {
      const owningField = path.at(-1) as RelationField;
      const inverse = { kind: 'relation', many: true, media: false, exclusive: false } as const;
      const key = `${target.uid}/${pathName(path)}/${path.map((step) => step.parent.uid).join()}`;
      branches.set(key, { ...common, ...inverse, target, owningField, owningPath: path });
    }
  parent.fields.set('related', { ...common, kind: 'morph', many: true, branches, users: types });
}

/** Gives the type or component that a branch's entries name in `__type`. */
export const typeOfBranch = ({ owningField, target }: RelationField): Model => owningField?.parent ?? target;

/** A polymorphic relation stores each link as the target's uid, a slash, and an ordinary reference. */
export const typedReference = (uid: string, reference: string): string => `${uid}/${reference}`;

export const splitReference = (typed: string): [uid: string, reference: string] => typed.split('/') as [string, string];
