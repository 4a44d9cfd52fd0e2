#!/usr/bin/env node
import { Command } from 'commander';
import { addAccessCommands } from './commands/access/index.ts';
import { addAppCommands } from './commands/app/index.ts';
import { addAuditCommands } from './commands/audit/index.ts';
import { addGenerateCommands } from './commands/generate/index.ts';
import { addMcpCommands } from './commands/mcp/index.ts';
import { addSchemaCommands } from './commands/schema/index.ts';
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
  addAccessCommands,
  addMcpCommands,
  addAuditCommands,
  addSchemaCommands,
  addTransferCommands,
  addWebhookCommands,
])
  add(program);

await runToExit(() => program.parseAsync());
