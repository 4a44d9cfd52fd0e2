import type { Context } from 'koa';
import type { Caller } from '../access/index.ts';
import { Sandbox } from '../sandbox/index.ts';
import { errors, remember, suggest } from '../utils/index.ts';
import { toolJobDefinition } from './background/run-job.ts';
import { statusTool } from './background/status-tool.ts';
import { TOOL_JOB } from './background/tool-jobs.ts';
import { check, warnOfUngrantable } from './check.ts';
import { DEFAULT_PATH, endpointSettings, readConfig } from './config.ts';
import { callOf } from './dispatch/call-context.ts';
import { connect } from './dispatch/connection.ts';
import { Endpoint } from './dispatch/endpoint.ts';
import { builtInSections } from './dispatch/instructions.ts';
import { currentCall } from './dispatch/tool-call.ts';
import { addFile, type ToolFile } from './files/file-tool.ts';
import { HeldCalls } from './gate/held-calls.ts';
import { findObstacle } from './gate/held-obstacle.ts';
import { checkLinkedChange, linkApprovalReason } from './gate/linked-changes.ts';
import { gatewaySections, gatewayTools } from './gateways/index.ts';
import type { DocumentChange, McpHost } from './host.ts';
import { Authorization } from './http/authorizer.ts';
import { RateLimiter } from './http/rate-limiter.ts';
import { RequestHandler } from './http/request-handler.ts';
import { CHANGE_SETS, SERVER } from './registry/capability.ts';
import { Catalog, inventoryOf, Registry } from './registry/catalog.ts';
import { migrations } from './tables.ts';
import type * as Mcp from './types/index.ts';
import { isFromView } from './views/calls.ts';

/** Plugins see only `service`. The host calls the rest. */
export interface McpRuntime {
  readonly service: Mcp.McpService;
  /** Ends registration, after the tools of config and then those that `addFiles` adds with `addFile`. */
  prepare(addFiles: () => Promise<void>): Promise<void>;
  /** Gives the permission action that the tool has to itself, if any. */
  addFile(file: ToolFile): Promise<string | undefined>;
  /** Call it inside the transaction of each change to a document. */
  noteChange(change: DocumentChange): void;
  /** Says why the call under way, if there is one, may not make a link live in a document of this type. */
  linkApprovalReason(uid: string): string | undefined;
  /** Gives a request handler for each path to serve. Every permission action must be registered by now. */
  start(): Map<string, (ctx: Context) => Promise<void>>;
  /** Logs warnings when a server starts. Commands use `check` instead. */
  listening(): void;
  stop(): Promise<void>;
}

type Registering = Pick<
  Mcp.McpService,
  Extract<keyof Mcp.McpService, `${'register' | 'replace' | 'withdraw' | 'vary' | 'use'}${string}`>
>;

function registering(registry: Registry, host: McpHost): Registering {
  function owner(method: string): string {
    const name = host.registering();
    if (name !== undefined) return name;
    throw new Error(`strapi.ai.mcp.${method}() works only in the register phase. Move the call to register().`);
  }
  return {
    registerTool: (tool: Mcp.McpAnyTool) => registry.tools.add(tool, owner('registerTool')),
    registerPrompt: (prompt) => registry.prompts.add(prompt as never, owner('registerPrompt')),
    registerResource: (resource) => registry.resources.add(resource, owner('registerResource')),
    registerResourceTemplate: (template) => registry.templates.add(template, owner('registerResourceTemplate')),
    registerAction: (action) => registry.actions.add(action as never, owner('registerAction')),
    registerInstructions(...sections) {
      for (const section of sections) registry.sections.add(section, owner('registerInstructions'));
    },
    replaceTools: (tools) => registry.tools.replace(tools, owner('replaceTools')),
    withdrawTools: () => registry.tools.replace([], owner('withdrawTools')),
    replaceInstructions: (sections) => registry.sections.replace(sections, owner('replaceInstructions')),
    useChangeSets(changeSets) {
      if (owner('useChangeSets') !== CHANGE_SETS) throw new Error('Change sets are built in, and cannot be replaced.');
      registry.changeSets = changeSets;
    },
    varySchemasBy(read) {
      owner('varySchemasBy');
      registry.schemaInputs.push(read);
    },
  };
}

export function createMcp(host: McpHost): McpRuntime {
  const registry = new Registry();
  const heldCalls = new HeldCalls(host, (held) =>
    findObstacle(paths().includes(held.endpoint) ? endpoint(held.endpoint) : undefined, held),
  );
  const sandbox = new Sandbox();
  const endpoints = new Map<string, Endpoint>();
  let config = readConfig(host.config.get('server.mcp'));
  let catalog: Catalog | undefined;
  let served: RequestHandler[] = [];
  const limiter = new RateLimiter(host.db);
  const authorization = new Authorization(limiter, () => endpointSettings(config, host.version));
  const paths = (): string[] => endpointSettings(config, host.version).map(({ path }) => path);
  const asksApproval = (): boolean => Boolean(catalog?.approvalLevels.size);
  for (const section of [...builtInSections(asksApproval), ...gatewaySections]) registry.sections.add(section, SERVER);

  function settled(): Catalog {
    if (catalog) return catalog;
    throw new Error('The MCP tools are not settled before the register phase ends. Ask in bootstrap(), or later.');
  }

  function endpointAt(path: string): Endpoint {
    const all = endpointSettings(config, host.version);
    const settings = all.find((each) => each.path === path);
    if (!settings)
      throw new errors.NotFoundError(
        `No MCP endpoint is at ${path}. ${suggest(
          path,
          all.map((each) => each.path),
        )}`,
      );
    return new Endpoint({ host, config, catalog: settled(), heldCalls }, settings);
  }

  const endpoint = (path: string): Endpoint => remember(endpoints, path, () => endpointAt(path));

  host.jobs.define(TOOL_JOB, toolJobDefinition(host, endpoint));

  return {
    service: {
      ...registering(registry, host),
      isEnabled: () => config.enabled === true,
      isRunning: () => served.length > 0,
      authorization,
      tools: () => [...settled().tools.values()].map(({ info }) => info),
      capabilities: () => inventoryOf(settled()),
      endpoints: paths,
      connect: (caller: Caller, options = {}) => connect(endpoint(options.endpoint ?? DEFAULT_PATH), caller, options),
      currentCall,
      approvals: {
        pending: () => heldCalls.pending(),
        obstacle: (id) => heldCalls.obstacle(id),
        async decide(...decision) {
          const context = currentCall();
          const options = context && callOf(context).options;
          // A job does not remember whether a view started it.
          if (options && (isFromView(options) || options.job))
            throw new errors.ForbiddenError(
              'Neither a view nor a job can approve or reject a call. Use the admin panel.',
            );
          return heldCalls.decide(...decision);
        },
      },
      check: () => check(endpoint(DEFAULT_PATH)),
    },
    addFile: (file) => addFile(registry, host, file),
    noteChange(change) {
      const context = currentCall();
      if (!context) return;
      const call = callOf(context);
      call.assertJobMayWrite();
      if (change.isIndirect) checkLinkedChange(call, change.uid);
      call.options.scriptLog?.noteChange(call.record, change);
      context.recordDocument(change);
    },
    linkApprovalReason(uid) {
      const context = currentCall();
      return context && linkApprovalReason(callOf(context), uid);
    },
    async prepare(addFiles) {
      // A plugin may have changed it while registering.
      config = readConfig(host.config.get('server.mcp'));
      for (const tool of config.extraTools ?? []) registry.tools.add(tool, 'app');
      await addFiles();
      for (const tool of [...gatewayTools(config, sandbox), statusTool])
        if (!registry.tools.has(tool.name)) registry.tools.add(tool, SERVER);
      catalog = new Catalog(registry, config, host.config.get('autoReload') === true);
      await host.db.migrate('mcp', migrations);
    },
    start() {
      if (!config.enabled) return new Map();
      const mounted = endpointSettings(config, host.version).map(
        ({ path }) => [path, new RequestHandler(endpoint(path), limiter, authorization.authorizer)] as const,
      );
      served = mounted.map(([, http]) => http);
      return new Map(mounted.map(([path, http]) => [path, (ctx: Context) => http.serve(ctx)]));
    },
    listening() {
      if (config.enabled) warnOfUngrantable(settled().capabilities, host);
    },
    async stop() {
      await Promise.all(served.splice(0).map((http) => http.close()));
      await sandbox.close();
    },
  };
}
