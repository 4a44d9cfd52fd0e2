import { LRUCache } from 'lru-cache';
import type { Caller } from '../../access/index.ts';
import { remember } from '../../utils/index.ts';
import type { EndpointSettings } from '../config.ts';
import type { HeldCalls } from '../gate/held-calls.ts';
import { ANONYMOUS, type Denial } from '../gate/permissions.ts';
import type { McpHost } from '../host.ts';
import type { Capability } from '../registry/capability.ts';
import type { Catalog } from '../registry/catalog.ts';
import type { Handler, Operation, Schemas, Tool } from '../registry/tool.ts';
import type { McpConfig, McpHandlerContext, McpListedTool } from '../types/index.ts';

const MAX_PERMISSION_SETS = 100;
const MAX_CALLERS = 500;

/** A view is a tool with only the operations that one caller is shown. */
export interface ToolView {
  readonly tool: Tool;
  readonly operations: readonly Operation[];
  /** A gateway lists here every operation that it can run for this caller. */
  readonly targets?: readonly Operation[];
  /** This ends the tool's description, for this caller. */
  readonly note?: string;
}

export interface ToolEntry {
  readonly view: ToolView;
  readonly listed: McpListedTool;
  readonly json: string;
  /** This is the size of the name, description and input schema. */
  readonly bytes: number;
}

/** A caller's tools are split into those that are listed and those that are found by search. */
export interface Partition {
  readonly from: readonly ToolView[];
  readonly listed: readonly ToolView[];
  readonly searchable: readonly ToolView[];
}

export interface CachedList {
  readonly views: readonly ToolView[];
  readonly tools: readonly McpListedTool[];
  /** This holds the tools as JSON, joined by commas. */
  readonly bytes: Buffer;
}

/** Caches schemas and list entries, for one caller or for all callers with equal permissions. */
export class ToolCache {
  readonly schemas = new Map<Operation, Promise<Schemas>>();
  readonly entries = new WeakMap<ToolView, ToolEntry>();
  listing: CachedList | undefined;
}

export class SharedCache extends ToolCache {
  readonly denials = new Map<Capability, Denial | false>();
  views: { usable: ToolView[]; shown: ToolView[] } | undefined;
  partition: Partition | undefined;
}

export class CallerCache extends ToolCache {
  readonly handlers = new Map<Operation, Handler>();
}

interface Runtime {
  readonly host: McpHost;
  readonly config: McpConfig;
  readonly catalog: Catalog;
  readonly heldCalls: HeldCalls;
}

function handlerContext(host: McpHost, caller: Caller): McpHandlerContext {
  const { ability, user, token } = caller;
  let documents: McpHandlerContext['documents'] | undefined;
  return {
    userAbility: ability,
    user,
    token,
    isAuthenticated: caller !== ANONYMOUS,
    get permissions() {
      const held = ability.rules.filter(
        ({ action, subject, inverted }) => !inverted && ability.can(action as string, subject as string),
      );
      return [...new Set(held.map(({ action }) => action as string))];
    },
    get documents() {
      return (documents ??= host.documentsFor(caller));
    },
  };
}

/** Holds the settings and caches of one MCP path. */
export class Endpoint implements Runtime {
  readonly host: McpHost;
  readonly config: McpConfig;
  readonly catalog: Catalog;
  readonly heldCalls: HeldCalls;
  readonly settings: EndpointSettings;
  readonly #narrow: (caller: Caller) => Caller;
  readonly #shared = new LRUCache<string, SharedCache>({ max: MAX_PERMISSION_SETS });
  readonly #own = new LRUCache<Caller, CallerCache>({ max: MAX_CALLERS });
  readonly #contexts = new WeakMap<Caller, McpHandlerContext>();
  readonly #schemaInputs: unknown[] = [];

  constructor({ host, config, catalog, heldCalls }: Runtime, settings: EndpointSettings) {
    this.host = host;
    this.config = config;
    this.catalog = catalog;
    this.heldCalls = heldCalls;
    this.settings = settings;
    this.#narrow = host.access.narrowing(settings);
  }

  missingConnectPermission(caller: Caller): string | undefined {
    return this.settings.connectPermission.find((action) => !caller.ability.can(action, 'all'));
  }

  /** Limits the caller by the endpoint's `delegatedPermissions` and `resourcePolicy`. */
  narrow(caller: Caller): Caller {
    return caller === ANONYMOUS ? caller : this.#narrow(caller);
  }

  contextOf(caller: Caller): McpHandlerContext {
    return remember(this.#contexts, caller, () => handlerContext(this.host, caller));
  }

  sharedCache({ fingerprint }: Caller): SharedCache {
    return remember(this.#shared, fingerprint, () => new SharedCache());
  }

  callerCache(caller: Caller): CallerCache {
    return remember(this.#own, caller, () => new CallerCache());
  }

  /** Clears the caches if a value given to `varySchemasBy` has changed. */
  async refresh(): Promise<void> {
    for (const [index, read] of this.catalog.schemaInputs.entries()) {
      const value = await read();
      if (Object.is(value, this.#schemaInputs[index])) continue;
      this.#schemaInputs[index] = value;
      this.#shared.clear();
      this.#own.clear();
    }
  }
}
