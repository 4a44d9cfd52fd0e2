// The API's types are inferred from the server's route definitions, through the declarations that `tsc` writes to dist.
import type { PanelRoute } from '#plugins/admin/route';
import type { routes } from '#plugins/admin/routes/index';
import type { consentRoutes } from '#plugins/oauth/consent';
import type { panelRoutes } from '#plugins/users-permissions/panel/routes';

export type * from '#plugins/admin/shapes/activity';
export type * from '#plugins/admin/shapes/change-sets';
export type * from '#plugins/admin/shapes/content';
export type * from '#plugins/admin/shapes/difference';
export type * from '#plugins/admin/shapes/uses';

/** A plugin that calls `addPanelRoutes` adds its routes to this union. */
type Route = (typeof routes)[number] | ReturnType<typeof consentRoutes>[number] | (typeof panelRoutes)[number];

type WithoutPatterns<Path> = Path extends `${infer Start}(${string})${infer End}`
  ? WithoutPatterns<`${Start}${End}`>
  : Path;
type ParamName<Path> = Path extends `${infer Start}/${infer End}`
  ? ParamName<Start> | ParamName<End>
  : Path extends `:${infer Name}`
    ? Name
    : never;
type Json<Value> = Value extends Date
  ? string
  : Value extends object
    ? { [Key in keyof Value]: Json<Value[Key]> }
    : Value;

type Endpoint<Each = Route> =
  Each extends PanelRoute<infer Method, infer At, infer Given, infer Result>
    ? { method: Method; path: WithoutPatterns<At>; input: Given; reply: Json<Awaited<Result>> }
    : never;
type EndpointAt<At, Method, Each extends Endpoint = Endpoint> = Each extends { method: Method }
  ? At extends Each['path']
    ? Each
    : never
  : never;

export type Path<Method = 'GET'> = Extract<Endpoint, { method: Method }>['path'];
/** A request's input has the parameters of its path beside its query or body. */
export type Input<At, Method = 'GET'> = EndpointAt<At, Method>['input'] & Record<ParamName<At>, string | number>;
export type Reply<At, Method = 'GET'> = EndpointAt<At, Method>['reply'];

export type Admin = NonNullable<Reply<'/session'>['admin']>;
export type Catalog = Reply<'/catalog'>;
export type ActionChoice = Catalog['actions'][number];
export type TypeChoice = Catalog['types'][number];
export type Role = Reply<'/roles'>[number];
export type Permission = Catalog['presets']['editor'][number];
export type User = Reply<'/users'>['users'][number];
export type Token = Reply<'/tokens'>[number];
export type AgentToken = Extract<Token, { adminPermissions: unknown }>;
export type ApiToken = Extract<Token, { type: unknown }>;
export type Issued = Reply<'/tokens', 'POST'>;
export type ApiGrants = Reply<'/api-grants'>;
export type Addresses = Reply<'/addresses'>;
export type Capability = Reply<'/tools'>[number];
export type GateReport = Reply<'/playground'>['gate'][number];
export type HeldCall = Reply<'/approvals'>[number];
export type ChangeSet = Reply<'/change-sets/:id'>;
export type Consent = Reply<'/consent/:id'>;
export type EntryDetail = Reply<'/activity/:id'>;
export type Span = Reply<'/activity/totals'>[number];
export type History = Reply<'/content/:uid/documents/:documentId/history'>;
export type Asset = Reply<'/media'>['results'][number];
export type FolderNode = Reply<'/media/folders'>[number];
export type TrashPage = Reply<'/media/trash'>;
export type Locale = Reply<'/locales'>[number];
export type Webhook = Reply<'/webhooks'>['webhooks'][number];
export type Delivery = Reply<'/webhooks/:id/deliveries'>['deliveries'][number];
export type Job = Reply<'/jobs'>['jobs'][number];
export type Member = Reply<'/members'>['members'][number];
export type MemberRole = Reply<'/member-roles'>['roles'][number];
export type UsesQuestion = Input<'/uses', 'POST'>;
