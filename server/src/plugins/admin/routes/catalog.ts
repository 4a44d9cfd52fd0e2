import { choosePermissions, FILE_UID, FOLDER_UID, type Caller, type Core } from 'mortise-cms/internal';
import { displayName } from '../../../shared/content-types.ts';
import { fieldPaths } from '../field-limits.ts';
import { route } from '../route.ts';

/** These types have permission actions of their own. */
const BUILT_IN_TYPES = [FILE_UID, FOLDER_UID, 'plugin::i18n.locale'];

export interface ActionChoice {
  id: string;
  name: string;
  group: string;
  /** If the action is granted type by type, these are the types on which the admin holds it. */
  subjects?: string[];
  hasFields: boolean;
  isHeld: boolean;
  /** The admin holds it on all that "every type" stands for. */
  isHeldOnEvery: boolean;
  /** "Every type" leaves out these types, which are granted only by name. */
  outsideEvery: string[];
}

function actionsFor({ access, contentTypes }: Core.Strapi, { ability }: Caller): ActionChoice[] {
  const isByName = (uid: string): boolean =>
    (contentTypes[uid]?.pluginOptions?.access as { byNameOnly?: boolean } | undefined)?.byNameOnly === true;
  return access.actions.values().map(({ actionId, displayName: name, category, pluginName, subjects, options }) => {
    const held = subjects?.filter((uid) => ability.can(actionId, uid));
    return {
      id: actionId,
      name,
      group: category ?? pluginName ?? 'Other',
      subjects: held,
      hasFields: options.applyToProperties?.includes('fields') ?? false,
      isHeld: held ? held.length > 0 : ability.can(actionId, 'all'),
      isHeldOnEvery: subjects?.every((uid) => isByName(uid) || held!.includes(uid)) ?? false,
      outsideEvery: held?.filter(isByName) ?? [],
    };
  });
}

export const catalogRoutes = [
  route({
    method: 'GET',
    // The catalog lists everything that a permission can name.
    path: '/catalog',
    permission: null,
    async handle({ strapi, caller }) {
      const { access, content, ai } = strapi;
      const actions = actionsFor(strapi, caller);
      const held = new Set(actions.filter(({ isHeld }) => isHeld).map(({ id }) => id));
      const subjects = new Set(actions.flatMap((action) => action.subjects ?? []));
      const preset = (name: string): ReturnType<typeof choosePermissions> =>
        choosePermissions(access, { preset: name }, caller.ability).filter(
          ({ action }) => held.has(action) || !access.actions.has(action),
        );
      return {
        types: content
          .contentTypes()
          .filter(({ uid }) => subjects.has(uid) && !BUILT_IN_TYPES.includes(uid))
          .map((model) => ({
            uid: model.uid,
            name: displayName(model),
            localized: model.localized,
            fields: fieldPaths(model),
          })),
        actions,
        locales: [...(await content.locales()).codes],
        conditions: access.conditions.keys().map((id) => ({ id, name: access.conditions.get(id)!.displayName ?? id })),
        domains: [...new Set(ai.mcp.capabilities().map(({ domain }) => domain))],
        presets: {
          'read-only': preset('read-only'),
          proposer: preset('proposer'),
          editor: preset('editor'),
          publisher: preset('publisher'),
        },
      };
    },
  }),
];
