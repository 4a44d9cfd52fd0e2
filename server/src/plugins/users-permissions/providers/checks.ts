import { errors } from 'mortise-cms/internal';
import type { Grant, Profile } from './types.ts';

/** Members are found by their address, so an unverified one would open somebody else's account. */
export function verified(isVerified: unknown, profile: Profile): Profile {
  if (isVerified === true || isVerified === 'true') return profile;
  throw new errors.ApplicationError('Email not verified by the provider');
}

/** Any other site that a member signs in to holds a token of theirs, which must not work here. */
export function assertOwnClient({ key }: Grant, clientId: unknown): void {
  if (!key || clientId !== key) throw new errors.ApplicationError("The token was not issued to this site's client.");
}
