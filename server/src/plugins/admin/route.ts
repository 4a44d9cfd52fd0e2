import type { Caller, Content, Core, z } from 'mortise-cms/internal';

export interface OpenRequest<Input = unknown> {
  strapi: Core.Strapi;
  ctx: Core.Context;
  params: Record<string, string>;
  /** The query of a GET or DELETE and otherwise the body, once it has passed the route's `input`. */
  input: Input;
  /** Adds to the request's audit entry. */
  note: (detail: object) => void;
}

export interface PanelRequest<Input = unknown> extends OpenRequest<Input> {
  caller: Caller;
  guard: Content.Guard;
  /** The document service, held to the admin's permissions. */
  documents: ReturnType<Core.Strapi['documents']['as']>;
}

export interface RouteDefinition<Schema extends z.ZodType, Request> {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /** Under the panel's `/_api`. */
  path: string;
  /** The name of the audit entry that each request leaves. Every route that changes something has one. */
  audit?: string;
  /** Keys of the input that the audit entry leaves out. */
  unrecorded?: readonly string[];
  input?: Schema;
  /** What it gives is the JSON body. */
  handle(request: Request): unknown;
}

interface SignedInRoute<Schema extends z.ZodType> extends RouteDefinition<Schema, PanelRequest<z.output<Schema>>> {
  /** An action that the admin must hold. Null admits every admin, and leaves the checks to the handler. */
  permission: string | null;
}

type OpenRoute<Schema extends z.ZodType> = RouteDefinition<Schema, OpenRequest<z.output<Schema>>>;

export type PanelRoute = (SignedInRoute<z.ZodType> & { isOpen: false }) | (OpenRoute<z.ZodType> & { isOpen: true });

/** A route for an admin who is signed in. */
export const route = <Schema extends z.ZodType>(definition: SignedInRoute<Schema>): PanelRoute => ({
  ...definition,
  isOpen: false,
});

/** A route that needs no session. */
export const openRoute = <Schema extends z.ZodType>(definition: OpenRoute<Schema>): PanelRoute => ({
  ...definition,
  isOpen: true,
});
