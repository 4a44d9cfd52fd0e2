const codeOf = (error: unknown): unknown => (error as { code?: unknown } | undefined)?.code;

export const isDeadlock = (error: unknown): boolean => codeOf(error) === '40P01';

const UNIQUE_CODES: unknown[] = ['23505', 'SQLITE_CONSTRAINT_UNIQUE', 'SQLITE_CONSTRAINT_PRIMARYKEY'];

export const isUniqueViolation = (error: unknown): error is Error => UNIQUE_CODES.includes(codeOf(error));

export const isIndexOverflow = (error: unknown): boolean =>
  codeOf(error) === '54000' && (error as Error).message.includes('index');
