import { bcryptHash, isBcryptHash, isRecord } from '../../utils/index.ts';
import { isPassword, itemsOf, modelOfItem, type Field, type Model } from '../schema/model.ts';
import type { Call } from './call.ts';

export function hashPassword({ attribute }: Field, password: string): Promise<string> {
  return bcryptHash(password, Number(attribute.encryption?.rounds) || undefined);
}

function collectPasswords(model: Model | undefined, data: unknown, found: Map<string, Field>): void {
  if (!model || !isRecord(data)) return;
  for (const field of model.declared) {
    const value = data[field.name];
    if (field.kind === 'component')
      for (const item of itemsOf(value)) collectPasswords(item && modelOfItem(field, item), item, found);
    else if (typeof value === 'string' && isPassword(field)) found.set(value, field);
  }
}

/**
 * Hashes the passwords in the data of some writes before their transaction starts, so that other writes do not wait for
 * it. With `keepsHashes`, a value that is already a hash is stored as it is.
 */
export async function withPasswordHashes<Given extends Call>(
  call: Given,
  records: readonly unknown[],
  keepsHashes: boolean = false,
): Promise<Given> {
  const passwords = new Map<string, Field>();
  for (const data of records) collectPasswords(call.model, data, passwords);
  if (passwords.size === 0) return call;
  const passwordHashes = new Map<string, string>();
  for (const [password, field] of passwords)
    passwordHashes.set(
      password,
      keepsHashes && isBcryptHash(password) ? password : await hashPassword(field, password),
    );
  return { ...call, passwordHashes };
}
