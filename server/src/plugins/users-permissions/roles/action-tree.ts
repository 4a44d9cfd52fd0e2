// Strapi's services give and take permissions as a tree of modules, controllers and actions.
import { isRecord } from 'mortise-cms/internal';

export interface ActionState {
  enabled: boolean;
  policy?: string;
  /** Null removes the limit to a member's own documents, and undefined leaves it as it is. */
  ownedBy?: string | null;
}

export type ActionTree = Record<string, { controllers: Record<string, Record<string, ActionState>> }>;

const ACTION = /^(\w+::[^.]+)\.(.+)\.([^.]+)$/;

/** A route may name a scope of any form, which has no place in the tree. */
export const fitsTree = (action: string): boolean => ACTION.test(action);

export function setAction(tree: ActionTree, action: string, state: ActionState): void {
  const [, module, controller, name] = ACTION.exec(action) ?? [];
  if (!module || !controller || !name) return;
  const { controllers } = (tree[module] ??= { controllers: Object.create(null) });
  (controllers[controller] ??= Object.create(null))[name] = state;
}

const entriesOf = (value: unknown): [string, Record<string, unknown>][] =>
  Object.entries(isRecord(value) ? value : {}).flatMap(([key, inner]) => (isRecord(inner) ? [[key, inner]] : []));

export function enabledActions(tree: unknown): Map<string, ActionState> {
  const enabled = new Map<string, ActionState>();
  for (const [module, { controllers }] of entriesOf(tree))
    for (const [controller, actions] of entriesOf(controllers))
      for (const [name, state] of entriesOf(actions))
        if (state.enabled) enabled.set(`${module}.${controller}.${name}`, state as unknown as ActionState);
  return enabled;
}
