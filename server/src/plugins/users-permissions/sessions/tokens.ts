// Signs and verifies members' JWTs, in both modes.
import { createPrivateKey, createPublicKey, createSecretKey, type KeyObject } from 'node:crypto';
import jwt, { type SignOptions } from 'jsonwebtoken';
import { SECOND_MS } from 'mortise-cms/internal';
import type { Config } from '../config.ts';

export type Claims = Record<string, unknown>;

export class InvalidToken extends Error {
  constructor() {
    super('Invalid token.');
  }
}

/** The library would otherwise try to parse a shared secret as a public key for each token, which is slow. */
function keyOf({ jwtSecret, jwt: options = {} }: Config, use: 'sign' | 'verify'): KeyObject {
  if ((options.algorithm ?? 'HS256').startsWith('HS')) return createSecretKey(Buffer.from(jwtSecret));
  return use === 'sign'
    ? createPrivateKey(options.privateKey ?? jwtSecret)
    : createPublicKey(options.publicKey ?? jwtSecret);
}

/** `iat` counts whole seconds, so `iat_ms` tells a token from just before a password change from one just after it. */
export function signToken(config: Config, claims: Claims, overrides: SignOptions = {}): string {
  const { privateKey: _private, publicKey: _public, ...options } = { ...config.jwt, ...overrides };
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const stamped = { ...claims, iat_ms: typeof claims.iat === 'number' ? claims.iat_ms : Date.now() };
  return jwt.sign(stamped, keyOf(config, 'sign'), Object.fromEntries(given));
}

export function verifyToken(config: Config, token: unknown): Claims | undefined {
  const key = keyOf(config, 'verify');
  try {
    const claims = jwt.verify(token as string, key, { algorithms: [config.jwt?.algorithm ?? 'HS256'] });
    return typeof claims === 'object' ? claims : undefined;
  } catch {
    return undefined;
  }
}

/** A token that another service signed counts as issued at the end of its second. */
export function issuedAt({ iat, iat_ms }: Claims): number {
  if (typeof iat_ms === 'number') return iat_ms;
  return typeof iat === 'number' ? (iat + 1) * SECOND_MS - 1 : 0;
}
