import type { z } from 'zod';
import type { McpRequestContext } from './context.ts';

export type Awaitable<Value> = Value | Promise<Value>;

export interface McpAuthPolicy {
  action: string;
  subject?: string;
}

export type McpPermission = string | McpAuthPolicy;

export interface McpCapabilityAuth {
  /** The caller must satisfy at least one. */
  policies: readonly McpAuthPolicy[];
}

export type McpDevModeAccess = { devModeOnly: true; auth?: never; permissions?: never };
export type McpAuthAccess = { auth: McpCapabilityAuth; devModeOnly?: never; permissions?: never };
/** The caller must hold them all. An empty list admits any authenticated caller. */
export type McpPermissionsAccess = { permissions: readonly McpPermission[]; auth?: never; devModeOnly?: never };
export type McpCapabilityAccess = McpDevModeAccess | McpAuthAccess | McpPermissionsAccess;

export interface McpCapabilityFields {
  name: string;
  /** Token scopes and approval rules use this name. Default: the plugin's name, or "app". */
  domain?: string;
  /** This runs on each request, after the permission check. */
  isAvailable?: (context: McpRequestContext) => Awaitable<boolean>;
  /** Also serves callers without a token, on endpoints that admit them. */
  allowAnonymous?: boolean;
  /** Takes the place of a capability of the same name. */
  override?: boolean;
  /** Gives way to any other capability of the same name. */
  replaceable?: boolean;
  /** Strapi's option is accepted, but Mortise sends no telemetry. */
  telemetry?: { source?: string; name?: string };
}

export type McpJsonSchema = Record<string, unknown>;

/** A schema whose advertised form and whose check are given separately. */
export interface McpCustomSchema<Value = Record<string, unknown>> {
  jsonSchema: McpJsonSchema;
  /** Gives the checked value, or throws a `ValidationError` or a `ZodError`. */
  parse: (value: Record<string, unknown>) => Awaitable<Value>;
}

export type McpSchema = z.ZodObject | McpCustomSchema<object>;

/** A schema, or the bare fields of a `z.object`. */
export type McpSchemaOrShape = McpSchema | z.ZodRawShape;

export type McpInfer<Schema> = Schema extends z.ZodType
  ? z.output<Schema>
  : Schema extends McpCustomSchema<infer Value>
    ? Value
    : Schema extends z.ZodRawShape
      ? z.output<z.ZodObject<Schema>>
      : Record<string, never>;
