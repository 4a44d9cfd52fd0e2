import { errors } from '../utils/index.ts';
import { CONTENT_VERBS, contentAction } from './actions.ts';
import { PROPOSE_ONLY, type Ability } from './caller.ts';
import { fieldPaths, type Catalog } from './catalog.ts';
import { unknownName } from './input.ts';
import { ANY, parsePermissions, type Permission } from './permissions.ts';

const READS = ['plugin::upload.read', 'plugin::i18n.locale.read'];
const UPLOADS = [...READS, 'plugin::upload.assets.create'];
const MEDIA = [...UPLOADS, 'plugin::upload.assets.update'];

/** `extraActions` is added when no type is named. An editor may not delete, since that changes the live site. */
const PRESETS: Record<string, { verbs: readonly string[]; extraActions: readonly string[]; proposes?: true }> = {
  'read-only': { verbs: ['read'], extraActions: READS },
  proposer: { verbs: CONTENT_VERBS, extraActions: MEDIA, proposes: true },
  editor: { verbs: ['read', 'create', 'update'], extraActions: UPLOADS },
  publisher: { verbs: CONTENT_VERBS, extraActions: MEDIA },
  full: { verbs: CONTENT_VERBS, extraActions: [ANY] },
};

const PRESET_NAMES: readonly string[] = Object.keys(PRESETS);

export interface PermissionChoice {
  preset?: string;
  /** Whole names, or `read`, `create`, `update`, `delete` and `publish` for the content actions. */
  actions?: readonly string[];
  /** Uids, or names such as `article`. Default: every type, now and later. */
  types?: readonly string[];
  fields?: readonly string[];
  locales?: readonly string[];
  conditions?: readonly string[];
}

/** Completes a name from its end, in any letter case: `article` becomes `api::article.article`. */
export function completeName(what: string, given: string, names: readonly string[]): string {
  const typed = given.trim().toLowerCase();
  const depth = typed.split('.').length;
  const ending = (name: string): string => name.replace(/^.*::/, '').split('.').slice(-depth).join('.');
  const exact = names.find((name) => name.toLowerCase() === typed);
  const [found, ...others] = exact ? [exact] : names.filter((name) => ending(name).toLowerCase() === typed);
  if (!found) throw unknownName(what, given, typed.includes(':') ? names : new Set(names.map(ending)));
  if (others.length > 0)
    throw new errors.ValidationError(`The ${what} "${given}" could be ${[found, ...others].join(' or ')}. Name one.`);
  return found;
}

function actionNamed({ actions }: Catalog, given: string): string {
  const names = [...CONTENT_VERBS, ...actions.keys()];
  const name = names.find((known) => known.toLowerCase() === given.trim().toLowerCase());
  if (!name) throw unknownName('action', given, names);
  return actions.has(name) ? name : contentAction(name);
}

function checkFields({ schemas }: Catalog, types: readonly string[], fields: readonly string[]): void {
  const known = new Set(
    (types.length > 0 ? types : Object.keys(schemas.contentTypes)).flatMap((uid) => fieldPaths(schemas, uid)),
  );
  for (const field of fields) if (!known.has(field)) throw unknownName('field', field, known);
}

/** Refuses a name that does not exist. Of what a preset adds besides content, it keeps what `owner` holds. */
export function choosePermissions(catalog: Catalog, choice: PermissionChoice, owner?: Ability): Permission[] {
  const { actions, conditions: known } = catalog;
  const preset = choice.preset === undefined ? undefined : PRESETS[completeName('preset', choice.preset, PRESET_NAMES)];
  const subjects = [...new Set(actions.values().flatMap((action) => action.subjects ?? []))];
  const types = (choice.types ?? []).map((type) => completeName('content type', type, subjects));
  const conditions = (choice.conditions ?? []).map((name) => completeName('condition', name, known.keys()));
  const { fields, locales } = choice;
  if (fields) checkFields(catalog, types, fields);

  const grant = (action: string, isAskedFor: boolean): Permission[] => {
    const applicable = actions.get(action)?.subjects;
    if (!applicable) return parsePermissions([action]);
    // Deleting and publishing act on a whole document.
    const hasFields = ![contentAction('delete'), contentAction('publish')].includes(action);
    const properties = {
      ...(hasFields && fields && { fields: [...fields] }),
      ...(locales && { locales: [...locales] }),
    };
    const on = types.length > 0 ? types.filter((uid) => isAskedFor || applicable.includes(uid)) : [ANY];
    return on.map((subject) => ({ action, subject, properties, conditions }));
  };

  const isLimited = types.length > 0 || conditions.length > 0 || fields !== undefined || locales !== undefined;
  const extraActions = (preset?.extraActions ?? []).filter((action) =>
    action === ANY ? !isLimited : types.length === 0 && actions.has(action) && owner?.can(action, 'all') !== false,
  );
  const asked = (choice.actions ?? []).flatMap((action) => grant(actionNamed(catalog, action), true));
  if (extraActions.includes(ANY)) return parsePermissions([ANY]);
  const ofPreset = [...(preset?.verbs.map(contentAction) ?? []), ...extraActions].flatMap((action) =>
    grant(action, false),
  );
  const permissions = [...ofPreset, ...asked, ...parsePermissions(preset?.proposes ? [PROPOSE_ONLY] : [])];
  if (isLimited && permissions.every(({ subject }) => subject === null))
    throw new errors.ValidationError('Types, fields, locales and conditions limit content actions, and none is named.');
  return permissions;
}
