#!/usr/bin/env node
import { Command } from 'commander';
import { addAnonymousCommands } from './commands/access/anonymous.ts';
import { addRoleCommands } from './commands/access/role.ts';
import { addTokenCommands } from './commands/access/token.ts';
import { addUserCommands } from './commands/access/user.ts';
import { addAppCommands } from './commands/app/index.ts';
import { addAuditCommands } from './commands/audit/index.ts';
import { addEraseCommand } from './commands/erase/index.ts';
import { addGenerateCommands } from './commands/generate/index.ts';
import { addApprovalCommands } from './commands/mcp/approvals.ts';
import { addCheckCommand } from './commands/mcp/check.ts';
import { addClientCommands } from './commands/mcp/client.ts';
import { addExplainCommand } from './commands/mcp/explain.ts';
import { addOpenApiCommands } from './commands/openapi/index.ts';
import { addSchemaCommands } from './commands/schema/index.ts';
import { addTableCommands } from './commands/table/index.ts';
import { addTestCommand } from './commands/test/index.ts';
import { addTransferCommands } from './commands/transfer/index.ts';
import { addWebhookCommands } from './commands/webhooks/index.ts';
import { limitHeapGrowth } from './heap.ts';
import { manifest } from './own-package.ts';
import { runToExit } from './run.ts';

limitHeapGrowth();
const program = new Command('mortise').description(manifest.description).version(manifest.version);
for (const add of [
  addAppCommands,
  addGenerateCommands,
  addTestCommand,
  addTokenCommands,
  addUserCommands,
  addRoleCommands,
  addAnonymousCommands,
  addCheckCommand,
  addClientCommands,
  addApprovalCommands,
  addExplainCommand,
  addAuditCommands,
  addEraseCommand,
  addSchemaCommands,
  addOpenApiCommands,
  addTransferCommands,
  addTableCommands,
  addWebhookCommands,
])
  add(program);

await runToExit(() => program.parseAsync());
