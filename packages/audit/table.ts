import type { Migration } from '../database/index.ts';

/** Each row of the running totals covers this long. */
export const SLOT_MS = 300_000;

/** Entries from before the column `not_applied` tell the same in their details. */
async function markEarlierEntries(knex: Parameters<Migration>[0]): Promise<void> {
  const hints = ['%"step":"approval"%', '%"dryRun":true%', '%"rolledBack":true%'];
  for (let last = 0; ;) {
    const rows = await knex('mortise_audit')
      .where('id', '>', last)
      .where('kind', 'tool')
      .whereRaw(`(${hints.map(() => 'details like ?').join(' or ')})`, hints)
      .orderBy('id')
      .limit(500);
    if (rows.length === 0) return;
    for (const { id, at, via, outcome, user_id, token_id, details } of rows) {
      last = id;
      const { step, message, args, detail } = JSON.parse(details);
      const isHeld = step === 'approval' && /Nothing was changed yet|asked to confirm/.test(message);
      const undone = detail?.rolledBack === true ? 'rolled_back' : args?.dryRun === true && 'dry_run';
      const reason = outcome === 'ok' ? undone : isHeld && 'held';
      if (reason) await knex('mortise_audit').where({ id }).update({ not_applied: reason });
      if (reason === 'held' && via === 'mcp')
        await knex('mortise_audit_totals')
          .where({ at: at - (at % SLOT_MS), user_id: user_id ?? 0, token_id: token_id ?? 0 })
          .update({ held: knex.raw('held + 1'), refused: knex.raw('refused - 1') });
    }
  }
}

/**
 * Rows are only ever added, so no writer waits for another. A content change adds a row of the kind `change` in its
 * own transaction. A call adds its row when it ends, and from then on stands for the changes that share its call_id.
 */
export const migrations: Migration[] = [
  async (knex, db) => {
    await knex.schema.createTable('mortise_audit', (table) => {
      table.specificType('id', db.dialect.serialKey);
      table.bigInteger('at').notNullable();
      for (const name of ['via', 'kind', 'outcome']) table.text(name).notNullable();
      for (const name of ['name', 'call_id', 'uid', 'document_id', 'locale', 'action', 'details']) table.text(name);
      table.bigInteger('user_id');
      table.bigInteger('token_id');
      table.double('duration_ms');
    });
    await knex.schema.createTable('mortise_audit_totals', (table) => {
      for (const name of ['at', 'user_id', 'token_id', 'calls', 'refused', 'failed'])
        table.bigInteger(name).notNullable();
      for (const name of ['total_ms', 'slowest_ms']) table.double(name).notNullable();
      table.primary(['at', 'user_id', 'token_id']);
    });
    const indexes = {
      time: '(at, id)',
      name: '(name, at, id)',
      user: '(user_id, at, id)',
      token: '(token_id, at, id)',
      // A successful MCP read, which most entries are, is in none of the rest.
      via: `(via, at, id) where via <> 'mcp'`,
      outcome: `(outcome, at, id) where outcome <> 'ok'`,
      changed: '(at, id) where coalesce(call_id, document_id) is not null',
      call: '(call_id, document_id) where call_id is not null',
      document: '(document_id) where document_id is not null',
    };
    for (const [name, definition] of Object.entries(indexes))
      await knex.raw(`create index mortise_audit_${name} on mortise_audit ${definition}`);
  },
  async (knex) => {
    await knex.raw('alter table mortise_audit add column not_applied text');
    await knex.raw('alter table mortise_audit_totals add column held bigint not null default 0');
    await knex.raw(
      'create index mortise_audit_not_applied on mortise_audit (not_applied, at, id) where not_applied is not null',
    );
    await markEarlierEntries(knex);
  },
];
