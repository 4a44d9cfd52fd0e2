import { generateKeyPairSync, randomBytes } from 'node:crypto';
import type { Database } from 'mortise-cms/internal';
import type { JWK } from 'oidc-provider';

interface Keys {
  cookies: string;
  /** The library requires one, though the tokens here are opaque. */
  signing: JWK;
}

/** The first node that asks generates the keys. */
export async function loadKeys(db: Database): Promise<Keys> {
  const fresh: Keys = {
    cookies: randomBytes(32).toString('base64url'),
    signing: generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ format: 'jwk' }),
  };
  const [row] = await db.write<{ value: string }>(
    `insert into mortise_oauth_keys (name, value) values ('current', ?)
     on conflict (name) do update set name = excluded.name returning value`,
    [JSON.stringify(fresh)],
  );
  return JSON.parse(row!.value) as Keys;
}
