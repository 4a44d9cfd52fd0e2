import { frozenCopyOf } from '../copy.ts';
import type { CreatorField } from '../schema/model.ts';
import type { JoinField } from './tree.ts';
import type { View } from './view.ts';

/**
 * Builds a `populate` for all that the view shows, through components of any depth. `optionsFor` says how much to load of
 * each relation, file or creator, or false for nothing. The result is frozen, so it is parsed only once.
 */
export function populateEverything(
  view: View,
  optionsFor: (field: JoinField | CreatorField) => boolean | object,
): Readonly<Record<string, unknown>> {
  const entries = view.visibleFields().flatMap((field): [string, unknown][] => {
    if (field.kind === 'scalar') return [];
    if (field.kind !== 'component') return [[field.name, optionsFor(field)]];
    const components = field.components.map(
      (component) =>
        [component.uid, { populate: populateEverything(view.inside(field, component), optionsFor) }] as const,
    );
    return [[field.name, field.zone ? { on: Object.fromEntries(components) } : components[0]![1]]];
  });
  return frozenCopyOf(Object.fromEntries(entries));
}
