import type { Caller, Content, Core, z } from 'mortise-cms/internal';

export interface PublicRequest<Input = unknown> {
  strapi: Core.Strapi;
  ctx: Core.Context;
  params: Record<string, string>;
  /** The query of a GET or DELETE and otherwise the body, once it has passed the route's `input`. */
  input: Input;
  addAuditDetail: (detail: object) => void;
  /** Makes the audit entry say that the request changed nothing. */
  auditAsUnchanged: () => void;
}

export interface PanelRequest<Input = unknown> extends PublicRequest<Input> {
  caller: Caller;
  guard: Content.Guard;
  /** The document service, limited to the admin's permissions. */
  documents: ReturnType<Core.Strapi['documents']['as']>;
}

export type Method = 'GET' | 'POST' | 'PUT' | 'DELETE';
export type NoInput = z.ZodType<unknown, object>;

export interface RouteDefinition<Verb, Path, Schema, Request, Reply> {
  method: Verb;
  /** The path below the panel's `/_api`. */
  path: Path;
  /** The name of the audit entry that each request leaves. Every route that changes something has one. */
  audit?: string;
  /** The audit entry leaves out these keys of the input. */
  unrecorded?: readonly string[];
  input?: Schema;
  /** Its result is sent as JSON. */
  handle(request: Request): Reply;
}

/** The panel's API client infers its types from these parameters, in `admin/src/api/types.ts`. */
export interface PanelRoute<Verb = Method, Path = string, Input = unknown, Reply = unknown> extends RouteDefinition<
  Verb,
  Path,
  z.ZodType<unknown, Input>,
  PublicRequest,
  Reply
> {
  permission?: string | null;
  isPublic?: true;
}

/** Defines a route for a signed-in admin who holds `permission`. Null admits every admin, and the handler checks the rest. */
export const route = <Verb extends Method, Path extends string, Reply, Schema extends z.ZodType = NoInput>(
  definition: RouteDefinition<Verb, Path, Schema, PanelRequest<z.output<Schema>>, Reply> & {
    permission: string | null;
  },
): PanelRoute<Verb, Path, z.input<Schema>, Reply> => definition as never;

/** Defines a route that needs no session. */
export const publicRoute = <Verb extends Method, Path extends string, Reply, Schema extends z.ZodType = NoInput>(
  definition: RouteDefinition<Verb, Path, Schema, PublicRequest<z.output<Schema>>, Reply>,
): PanelRoute<Verb, Path, z.input<Schema>, Reply> => ({ ...definition, isPublic: true }) as never;
