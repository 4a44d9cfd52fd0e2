export { Audit, type AuditSettings } from './audit.ts';
export { CSV_HEADER, csvLine } from './csv.ts';
export type { AuditEntry, CallReport, DocumentChange } from './entry.ts';
export { clearEntries, contentOfDetails } from './erase.ts';
export type { AuditFilter } from './read.ts';
