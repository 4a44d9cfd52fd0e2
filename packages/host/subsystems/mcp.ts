import { createRequire } from 'node:module';
import type { Caller } from '../../access/index.ts';
import { changedFields, type Change } from '../../content/index.ts';
import type { Service, Subsystem } from '../../kernel/index.ts';
import { createMcp, HELD_CALLS_TABLE, MCP_APPROVE, noteActionWrite, type McpService } from '../../mcp/index.ts';
import { registerFileTools } from '../file-tools.ts';
import type { Strapi } from '../strapi.ts';

export interface McpMembers {
  readonly ai: { readonly mcp: McpService };
}

declare module '../../mcp/index.ts' {
  interface McpHostTypes {
    strapi: Strapi;
    documents: ReturnType<Strapi['documents']['as']>;
  }
}

const { version } = createRequire(import.meta.url)('mortise-cms/package.json') as { version: string };

const BOOKKEEPING = /^(id|(created|updated|published)(At|By))$/;

/** Describes a change for a script's report, naming only what the caller may read. */
function describeChange({ content }: Strapi, change: Change, { ability, user }: Caller): object | undefined {
  const { model, action, documentId, locale, before, after } = change;
  const guard = content.guardFor(ability, user.id);
  const { allowed, varies } = content.access(model.uid, 'read', guard);
  if (!allowed) return undefined;
  const compared = before && after && !varies ? content.view(model.uid, guard).visibleFields() : [];
  const fields = changedFields(compared, before, after)
    .map(({ name }) => name)
    .filter((name) => !BOOKKEEPING.test(name));
  return { action, type: model.uid, documentId, ...(locale && { locale }), ...(fields.length > 0 && { fields }) };
}

export async function mcpSubsystem(strapi: Strapi): Promise<Subsystem<McpMembers>> {
  const { db, log, access, config, content, documents, audit, eventHub } = strapi;
  await access.actions.register({
    actionId: MCP_APPROVE,
    section: 'settings',
    category: 'MCP',
    displayName: 'Approve or reject held calls',
  });
  const outbox = (): Service => strapi.service('plugin::webhooks.outbox');
  const mcp = createMcp({
    strapi,
    version,
    db,
    jobs: strapi.jobs,
    log,
    access,
    config,
    registering: () => (strapi.phase === 'register' ? (strapi.owner?.name ?? 'app') : undefined),
    isBuiltIn: (owner) => owner !== 'app' && strapi.plugin(owner)?.owner.dir === undefined,
    publicDir: strapi.dirs.static.public,
    isAction: (action) => access.actions.has(action),
    documentsFor: ({ ability, user }) => documents.as(content.guardFor(ability, user.id)),
    audit(report) {
      audit.record(report);
      strapi.metrics.countCall(report);
    },
    storeWebhook: (event, payload, options) => outbox().add(event, undefined, () => payload, options),
    withdrawWebhook: (event, key) => outbox().withdraw(event, key),
    emit: (event, ...payload) =>
      eventHub.emit(event, ...payload).catch((error: unknown) => log.error(`A listener of ${event} failed`, error)),
  });
  content.beforeLinkPublish(({ uid }) => mcp.linkApprovalReason(uid));
  content.onChange(noteActionWrite);
  content.onErase((erasure) => erasure.deleteMentions(HELD_CALLS_TABLE, 'call', { addedAt: 'created_at' }));
  content.onChange(
    (change) =>
      mcp.noteChange({
        uid: change.model.uid,
        documentId: change.documentId,
        locale: change.locale ?? undefined,
        isIndirect: change.isIndirect,
        shownTo: (caller) => describeChange(strapi, change, caller),
      }),
    { staged: true },
  );
  return {
    members: { ai: { mcp: mcp.service } },
    prepare: () => mcp.prepare(() => registerFileTools(strapi, mcp)),
    start() {
      for (const [path, handler] of mcp.start()) strapi.server.intercept(path, handler);
    },
    listening: () => mcp.listening(),
    stop: () => mcp.stop(),
  };
}
