const MINUTE = 60;
const DAY = 86_400;

/** All lifetimes in this file are in seconds. */
export const LIFETIMES = {
  Interaction: 30 * MINUTE,
  AuthorizationCode: MINUTE,
  AccessToken: 60 * MINUTE,
  RefreshToken: 30 * DAY,
  Session: MINUTE,
  // The adapter ends a grant when its last token expires.
  Grant: 100 * 365 * DAY,
};

/** A client's parallel sessions share one refresh token, so it keeps working for this long after its first use. */
export const REFRESH_GRACE = MINUTE;

/** These lifetimes apply until a token is issued. */
export const UNUSED_LIFETIMES: Record<string, number> = { Grant: 10 * MINUTE, Client: DAY, ClientDocument: DAY };

/**
 * This counts from a client's latest token. It is long because some clients never notice that their registration is
 * gone.
 */
export const USED_CLIENT_LIFETIME = 365 * DAY;
