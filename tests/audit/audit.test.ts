import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Audit, auditStatusOf, csvLine } from '../../packages/audit/index.ts';
import { migrations } from '../../packages/audit/table.ts';
import { runAs } from '../../packages/utils/index.ts';
import { dialects, openScratch } from '../support/databases.ts';

const SETTINGS = { enabled: true, retentionDays: 30 };
const DAY = 86_400_000;

let calls = 0;
const call = (more) => ({
  callId: `call ${++calls}`,
  kind: 'tool',
  name: 'echo',
  outcome: 'ok',
  startedAt: Date.now(),
  durationMs: 1,
  ...more,
});
const change = (documentId) => ({ uid: 'api::note.note', documentId, locale: null, action: 'update' });

describe.each(dialects)('the audit trail on %s', (dialect) => {
  let scratch, audit, otherNode;
  const write = (actor, ...ids) =>
    runAs(actor, () => scratch.db.transaction(() => ids.forEach((id) => audit.recordChange(change(id)))));
  beforeAll(async () => {
    scratch = await openScratch(dialect);
    audit = new Audit(scratch.db, SETTINGS);
    await audit.migrate();
    otherNode = new Audit(await scratch.openAgain(), SETTINGS);
  });
  afterAll(async () => {
    await audit.close();
    await scratch.close();
  });

  test('marks the held, dry-run and rolled-back calls of a database from before that was recorded', async () => {
    const { db, close } = await openScratch(dialect);
    await db.migrate('audit', migrations.slice(0, 1));
    const rows = [
      ['forbidden', { step: 'approval', message: 'Nothing was changed yet: this call is held' }],
      ['forbidden', { step: 'approval', message: 'An admin rejected this call.' }],
      ['ok', { args: { dryRun: true } }],
      ['ok', { args: { data: { dryRun: true } } }],
      ['ok', { detail: { rolledBack: true } }],
    ];
    const at = 1_800_000_000_000;
    for (const [outcome, details] of rows)
      await db.write(`insert into mortise_audit (at, via, kind, outcome, details) values (?, 'mcp', 'tool', ?, ?)`, [
        at + 7,
        outcome,
        JSON.stringify(details),
      ]);
    await db.write('insert into mortise_audit_totals values (?, 0, 0, 5, 2, 0, 1, 1)', [at]);
    const upgraded = new Audit(db, SETTINGS);
    await upgraded.migrate();
    const entries = await upgraded.list({}, { oldestFirst: true });
    expect(entries.map(auditStatusOf)).toEqual(['held', 'refused', 'dry_run', 'done', 'rolled_back']);
    expect(await upgraded.count({}, [at])).toMatchObject([{ calls: 5, held: 1, refused: 1 }]);
    await close();
  });

  test('keeps what the caller was told and what really happened, without secrets', async () => {
    const error = Object.assign(new Error('outer', { cause: new Error('postgres://app:hunter2@db/x') }), {
      headers: 'hunter2',
    });
    const who = { userId: 3, tokenId: 4, tokenName: 'agent', client: 'a client' };
    audit.record(
      call({ ...who, name: 'fails', outcome: 'error', args: { id: 1, apiKey: 'hunter2' }, message: 'Sorry', error }),
    );
    const [entry] = await audit.list({ name: 'fails' });
    expect(entry).toMatchObject({
      ...who,
      via: 'mcp',
      outcome: 'error',
      durationMs: 1,
      message: 'Sorry',
      args: { id: 1 },
    });
    expect(entry.error).toMatch(/outer[^]*Caused by Error: postgres/);
    expect(JSON.stringify(entry)).not.toContain('hunter2');
  });

  test("a change is on disk with its write, and becomes part of its call's entry", async () => {
    const report = call({ name: 'edit', tokenId: 5 });
    await write({ via: 'mcp', name: 'edit', tokenId: 5, callId: report.callId }, 'a', 'b');
    const early = await otherNode.list({ tokenId: 5, outcome: 'unfinished' });
    expect(early.map(({ documents }) => documents)).toEqual([[change('b')], [change('a')]]);
    audit.record(report);
    for (const filter of [{ tokenId: 5 }, { documentId: 'b' }, { uid: 'api::note.note' }])
      expect(await audit.list(filter)).toMatchObject([
        { name: 'edit', outcome: 'ok', documents: [change('a'), change('b')] },
      ]);
    expect(await audit.list({ outcome: 'unfinished' })).toEqual([]);
    expect(await audit.list({ uid: 'api::other.other' })).toEqual([]);
  });

  test('a change that rolls back leaves no trace, and one without a call stands alone', async () => {
    const failing = scratch.db.transaction(() => {
      audit.recordChange(change('c'));
      throw new Error('undo');
    });
    await expect(failing).rejects.toThrow('undo');
    await write({ via: 'rest', name: 'PUT /api/notes/:id' }, 'c');
    expect(await audit.list({ documentId: 'c' })).toMatchObject([{ via: 'rest', kind: 'change', outcome: 'ok' }]);
  });

  test('an import is one entry, however many rows it has', async () => {
    const importRow = (n) =>
      scratch.db.transaction(() => audit.recordChange({ ...change(`row ${n}`), action: 'import' }));
    await runAs({ via: 'cli', name: 'import' }, () =>
      scratch.db.transaction(() => Promise.all([...Array(150).keys()].map(importRow))),
    );
    const entries = await audit.list({ via: 'cli' });
    expect(entries.map(({ kind, documents }) => [kind, documents.length])).toEqual([['import', 100]]);
  });

  test('a burst is written whole by shutdown, and paging skips nothing', async () => {
    const closing = new Audit(scratch.db, SETTINGS);
    const startedAt = Date.now();
    for (let n = 0; n < 2345; n++) closing.record(call({ name: 'burst', startedAt, args: { n } }));
    closing.record(call({ name: 'bad\0name\ud800', args: { text: '\0' } }));
    await closing.close();
    const seen = [];
    for await (const { args } of otherNode.all({ name: 'burst' })) seen.push(args.n);
    expect(seen).toEqual([...Array(2345).keys()]);
    const first = await audit.list({ name: 'burst' }, { limit: 2 });
    expect((await audit.list({ name: 'burst' }, { limit: 1, after: first[1] }))[0].args.n).toBe(2342);
  });

  test('calls are kept while they cannot be written, up to a bound', async () => {
    await scratch.db.connection.schema.renameTable('mortise_audit', 'away');
    audit.record(call({ name: 'patient' }));
    const args = Array(8).fill('x'.repeat(990));
    for (let n = 0; n < 4200; n++) audit.record(call({ name: 'flood', args }));
    await expect(audit.list()).rejects.toHaveProperty('message', expect.stringContaining('mortise_audit'));
    await scratch.db.connection.schema.renameTable('away', 'mortise_audit');
    expect(await audit.list({ name: 'patient' })).toHaveLength(1);
    expect(scratch.log.lines.at(-1)).toEqual(['error', expect.stringMatching(/dropped \d+ calls/)]);
  });

  test('filters by time, and cleans up what is past retention', async () => {
    const ago = (days) => new Date(Date.now() - days * DAY);
    for (let n = 0; n < 2100; n++) audit.record(call({ name: 'old', startedAt: +ago(31) }));
    audit.record(call({ name: 'old', startedAt: +ago(29) }));
    expect(await audit.list({ since: ago(30), until: ago(28) })).toHaveLength(1);
    expect(await audit.prune()).toBe(2100);
    expect(await audit.list({ name: 'old' })).toHaveLength(1);
  });

  test('following gives each entry once, also one that commits late', async () => {
    const stop = new AbortController();
    const coming = await otherNode.follow({ via: 'code' }, stop.signal);
    const next = async () => (await coming.next()).value.documents[0].documentId;
    const gate = resolvers();
    const queued = resolvers();
    const slow = scratch.db.transaction(async () => {
      audit.recordChange(change('slow'));
      queued.resolve(await scratch.db.select('select 1'));
      // SQLite has one writer, so nothing can overtake there.
      if (dialect === 'postgres') await gate.promise;
    });
    await queued.promise;
    await write({ via: 'code' }, 'quick');
    const first = await next();
    gate.resolve();
    await slow;
    expect(new Set([first, await next()])).toEqual(new Set(['quick', 'slow']));
    stop.abort();
    expect((await coming.next()).done).toBe(true);
  });

  test('refuses a filter or a page that makes no sense', async () => {
    await expect(audit.list({ outcome: 'fine' })).rejects.toThrow(/outcome/);
    await expect(audit.list({ tool: 'echo' })).rejects.toThrow(/"tool"/);
    await expect(audit.list({}, { limit: 5000 })).rejects.toThrow(/1 to 1000/);
  });
});

function resolvers() {
  let resolve;
  const promise = new Promise((given) => (resolve = given));
  return { promise, resolve };
}

test.each([
  ['=1+1', `"'=1+1"`],
  [' @SUM(A1)', `"' @SUM(A1)"`],
  ['a;-2\n+3', `"a;'-2\n'+3"`],
  ['say "a=b", twice', '"say ""a=b"", twice"'],
])('the CSV cell for %j stays text', (name, cell) => {
  expect(csvLine({ name })).toContain(`,${cell},`);
});
