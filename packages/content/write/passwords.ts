import { Ambient, bcryptHash, isBcryptHash, isRecord } from '../../utils/index.ts';
import { isPassword, itemsOf, modelOfItem, type Field, type Model } from '../schema/model.ts';
import type { Call } from './call.ts';

const hashedEarlier = new Ambient<ReadonlyMap<string, string>>();

async function hashPassword({ attribute }: Field, password: string): Promise<string> {
  return hashedEarlier.get()?.get(password) ?? bcryptHash(password, Number(attribute.encryption?.rounds) || undefined);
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

async function hashAll(passwords: Map<string, Field>, keepsHashes: boolean): Promise<Map<string, string>> {
  const hashes = new Map<string, string>();
  for (const [password, field] of passwords)
    hashes.set(password, keepsHashes && isBcryptHash(password) ? password : await hashPassword(field, password));
  return hashes;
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
  return passwords.size === 0 ? call : { ...call, passwordHashes: await hashAll(passwords, keepsHashes) };
}

/** Gives what to store for a password. One that was not in the write's data comes from a hook, which may have hashed it. */
export async function storedPassword(field: Field, password: string, hashes: Call['passwordHashes']): Promise<string> {
  return hashes?.get(password) ?? (isBcryptHash(password) ? password : hashPassword(field, password));
}

/** Hashes the passwords in `data` ahead of `work`, which writes them inside a transaction of its own. */
export function hashPasswordsFirst<Result>(
  model: Model | undefined,
  data: unknown,
  work: () => Promise<Result>,
): Promise<Result> {
  const passwords = new Map<string, Field>();
  collectPasswords(model, data, passwords);
  return passwords.size === 0 ? work() : hashAll(passwords, false).then((hashes) => hashedEarlier.run(hashes, work));
}
