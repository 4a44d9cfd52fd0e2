export { Audit } from './audit.ts';
export { CSV_HEADER, csvLine } from './csv.ts';
export { STATUSES as AUDIT_STATUSES, statusOf as auditStatusOf } from './entry.ts';
export type { AuditEntry, AuditStatus, CallReport, DocumentChange } from './entry.ts';
export { clearEntries, contentOfDetails } from './erase.ts';
export type { AuditFilter } from './read.ts';
