export { isStrapiDatabase, keepStrapiOut } from './strapi-compat/ownership.ts';
export type { DatabaseConfig } from './config.ts';
export type { Database, TransactionOptions } from './database.ts';
export { quoteName, type Dialect } from './dialect.ts';
export type { Row, SqlValue } from './driver.ts';
export { isDeadlock, isIndexOverflow, isUniqueViolation } from './errors.ts';
export type { RawSqlAdapter } from './knex.ts';
export { FORMATS_TABLE, type Format, type Migration } from './migrations.ts';
export { openDatabase } from './open.ts';
export type { SharedCache } from './shared-cache.ts';
export {
  continueIds,
  insertRows,
  listTables,
  PREFIX_COLUMN,
  readTable,
  refreshStatistics,
  shapeOf,
  type TableShape,
} from './tables.ts';
export { isPlainInSqlite, prefixInSqlite, textMigrations } from './text-migrations.ts';
export { foldCase, isPlain, PREFIX_LENGTH, sortKey, textOfSortKey } from './text.ts';
export { SERVER_STOPPED } from './jobs/attempt.ts';
export type { BatchedJob, Batches } from './jobs/batches.ts';
export { Jobs } from './jobs/jobs.ts';
export { migrations as jobMigrations } from './jobs/table.ts';
export {
  JOB_STATES,
  type Job,
  type JobDefinition,
  type JobState,
  type JobSummary,
  type RunningJob,
} from './jobs/types.ts';
