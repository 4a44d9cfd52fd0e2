// Limits a role to a member's own documents, where a permission names the relation to the member in `ownedBy`.
import { errors, suggest, type Content, type Core, type RowLimits } from 'mortise-cms/internal';
import { USER, type Member } from '../names.ts';
import type { RoleCaller } from './role-cache.ts';

/** A member owns their own record through this in place of a relation. */
const SELF = 'id';
const WRITES = ['create', 'update', 'delete', 'destroy'];
/** A member who may update only their own record may not change these. */
const ACCOUNT_FIELDS = ['role', 'confirmed', 'blocked', 'provider', 'password'];

export const typeOf = (action: string): string => action.slice(0, action.lastIndexOf('.'));

const relationsOf = ({ declared }: Content.Model): Content.RelationField[] =>
  declared.filter((field): field is Content.RelationField => field.kind === 'relation' && !field.media);

/** Lists what `ownedBy` can be for a type: its relations to members, and those of the documents that it links to. */
export function ownerRelations({ content }: Core.Strapi, uid: string): string[] {
  const model = content.models.get(uid);
  if (!model) return [];
  if (uid === USER) return [SELF];
  const toMembers = (from: Content.Model): string[] =>
    relationsOf(from).flatMap(({ name, target }) => (target.uid === USER ? name : []));
  const indirect = relationsOf(model).flatMap(({ name, target }) =>
    target.uid === USER ? [] : toMembers(target).map((inner) => `${name}.${inner}`),
  );
  return [...toMembers(model), ...indirect];
}

export function checkOwnedBy(strapi: Core.Strapi, action: string, ownedBy: string): void {
  if (action === `${USER}.create`) throw new errors.ValidationError(`${action} cannot have ownedBy. Leave it out.`);
  const known = ownerRelations(strapi, typeOf(action));
  if (known.includes(ownedBy)) return;
  const advice = known.length > 0 ? suggest(ownedBy, known) : `Give ${typeOf(action)} a relation to ${USER}.`;
  throw new errors.ValidationError(`ownedBy of ${action} is "${ownedBy}", which is no relation to a member. ${advice}`);
}

const ownedFilter = (ownedBy: string, { id }: Member): Content.Filters =>
  ownedBy === SELF
    ? { id }
    : ownedBy.split('.').reduceRight<Content.Filters>((inner, name) => ({ [name]: inner }), { id });

const limitsOnType = ({ ownedBy }: RoleCaller, uid: string): string[] =>
  [...ownedBy].flatMap(([action, relation]) => (typeOf(action) === uid ? relation : []));

/** Finds the relation that limits an action on a type, during a request to the route with the given scope. */
function limitOf(caller: RoleCaller, scope: string, action: Content.Action, uid: string): string | undefined {
  const of = (name: string): string | undefined => caller.ownedBy.get(`${uid}.${name}`);
  const isRouteType = typeOf(scope) === uid;
  // The limit of findOne, count or an action of the app's own holds for all that it does with its type.
  const ofRoute = isRouteType && !WRITES.includes(scope.slice(uid.length + 1)) ? caller.ownedBy.get(scope) : undefined;
  if (action === 'read') return of('find') ?? ofRoute;
  // An update creates a row when it adds a locale, and that row must be the member's too.
  if (action === 'create') return (scope === `${uid}.update` ? of('update') : undefined) ?? of('create') ?? ofRoute;
  if (action === 'delete') return of('delete') ?? ofRoute;
  // A new document is published by its create. Any other, such as the owner of a link, has the limit of an update.
  if (action === 'publish' && scope === `${uid}.create`) return undefined;
  // A write to another type can change this one through an inverse side, and must not take over others' documents.
  const throughLinks = isRouteType || caller.can(`${uid}.update`) ? undefined : limitsOnType(caller, uid)[0];
  return of('update') ?? ofRoute ?? throughLinks;
}

/** Names each relation that an `ownedBy` of the role follows, by the uid of its type and its name. */
function ownerSteps({ content }: Core.Strapi, caller: RoleCaller): Set<string> {
  const steps = new Set<string>();
  for (const [action, ownedBy] of caller.ownedBy) {
    let model = content.models.get(typeOf(action));
    for (const name of ownedBy.split('.')) {
      steps.add(`${model?.uid}.${name}`);
      model = model && relationsOf(model).find((field) => field.name === name)?.target;
    }
  }
  return steps;
}

/**
 * Lists the other sides of the relations that `ownedBy` follows. Linking from there would make any document that the
 * member can find their own. A write to the linked type itself has its own limits, and may change these.
 */
function takeoverFields(strapi: Core.Strapi, caller: RoleCaller, scope: string, model: Content.Model): string[] {
  const steps = ownerSteps(strapi, caller);
  const findsOnlyOwn = (uid: string): boolean =>
    caller.ownedBy.has(`${uid}.find`) && new Set(limitsOnType(caller, uid)).size === 1;
  const takesOver = ({ target: { uid }, attribute }: Content.RelationField): boolean =>
    steps.has(`${uid}.${attribute.inversedBy ?? attribute.mappedBy}`) && typeOf(scope) !== uid && !findsOnlyOwn(uid);
  return relationsOf(model).flatMap((field) => (takesOver(field) ? field.name : []));
}

/** Lists the fields that would let a member give a document away, take one over, or raise their own rights. */
function lockedFields(caller: RoleCaller, scope: string, model: Content.Model, ownedBy: string): string[] {
  if (ownedBy !== SELF) return ownedBy.split('.', 1);
  if (typeOf(scope) !== USER) return ACCOUNT_FIELDS;
  const isLocked = (field: Content.Field): boolean =>
    field.private || (field.kind === 'relation' && limitsOnType(caller, field.target.uid).length > 0);
  return [...ACCOUNT_FIELDS, ...model.declared.filter(isLocked).map(({ name }) => name)];
}

/** A new document gets its owner, unless the owner is that of a document that it links to. */
const setsOwner = (ownedBy: string | undefined): ownedBy is string =>
  ownedBy !== undefined && ownedBy !== SELF && !ownedBy.includes('.');

export function rowLimitsOf(strapi: Core.Strapi, caller: RoleCaller, member: Member, scope: string): RowLimits {
  // The app's code can change `ctx.state.user`, and a guard's answers must never change.
  const owner = { ...member };
  return {
    guard: {
      grants(action, model) {
        const ownedBy = limitOf(caller, scope, action, model.uid);
        const ofDrafts = action === 'read' ? caller.ownedBy.get(`${model.uid}.readDrafts`) : undefined;
        if (ofDrafts !== undefined) {
          const liveOrOwn = { $or: [{ publishedAt: { $notNull: true } }, ownedFilter(ofDrafts, owner)] };
          return [{ filters: ownedBy === undefined ? liveOrOwn : { $and: [liveOrOwn, ownedFilter(ownedBy, owner)] } }];
        }
        const filters = ownedBy === undefined ? undefined : ownedFilter(ownedBy, owner);
        if (action === 'create') {
          const deniedFields = takeoverFields(strapi, caller, scope, model);
          return [{ filters: setsOwner(ownedBy) ? undefined : filters, deniedFields }];
        }
        if (action !== 'update' || ownedBy === undefined) return [{ filters }];
        const locked = lockedFields(caller, scope, model, ownedBy);
        return [{ filters, deniedFields: [...locked, ...takeoverFields(strapi, caller, scope, model)] }];
      },
    },
    valuesOfNew(uid) {
      const ownedBy = limitOf(caller, scope, 'create', uid);
      return setsOwner(ownedBy) ? { [ownedBy]: owner.id } : undefined;
    },
  };
}

/** Checks the document in a limited route's path before its controller runs, since the app may have written that. */
export async function ownsAddressedDocument(
  strapi: Core.Strapi,
  caller: RoleCaller,
  member: Member,
  scope: string,
  params: Record<string, string | undefined>,
): Promise<boolean> {
  const [ownedBy, id] = [caller.ownedBy.get(scope), params.documentId ?? params.id];
  if (ownedBy === undefined || id === undefined) return true;
  const uid = typeOf(scope);
  if (!ownerRelations(strapi, uid).includes(ownedBy)) return false;
  const addressed = /^\d{1,9}$/.test(id) ? { id: Number(id) } : { documentId: id };
  return (await strapi.db.query(uid).count({ where: { $and: [addressed, ownedFilter(ownedBy, member)] } })) > 0;
}
