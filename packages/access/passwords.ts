import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import { bcryptCompare, isBcryptHash } from '../utils/index.ts';

/** OWASP recommends this cost for scrypt. Each hash records its own, so it can rise later. */
const COST = { N: 2 ** 15, r: 8, p: 3 };

const derive = (password: string, salt: string, cost: typeof COST): Promise<Buffer> =>
  new Promise((resolve, reject) =>
    // Keyboards differ in how they spell an accented letter.
    scrypt(password.normalize('NFKC'), salt, 32, { ...cost, maxmem: 2 ** 28 }, (error, key) =>
      error ? reject(error) : resolve(key),
    ),
  );

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16).toString('hex');
  return ['scrypt', COST.N, COST.r, COST.p, salt, (await derive(password, salt, COST)).toString('hex')].join('$');
}

/** Takes as long without a hash as with one, so that timing does not tell which accounts exist. */
export async function verifyPassword(password: string, stored: string | null | undefined): Promise<boolean> {
  if (!stored) return hashPassword(password).then(() => false);
  // An admin who was imported from Strapi has a bcrypt hash, which alone would be checked sooner.
  if (isBcryptHash(stored as unknown))
    return (await Promise.all([bcryptCompare(password, stored), hashPassword(password)]))[0];
  const [, N, r, p, salt = '', key = ''] = stored.split('$');
  const derived = await derive(password, salt, { N: Number(N), r: Number(r), p: Number(p) });
  return timingSafeEqual(derived, Buffer.from(key, 'hex'));
}
