const MINUTE = 60;
const DAY = 86_400;

/** In seconds, by kind of record. */
export const LIFETIMES = {
  Interaction: 30 * MINUTE,
  AuthorizationCode: MINUTE,
  AccessToken: 60 * MINUTE,
  RefreshToken: 30 * DAY,
  Session: MINUTE,
  // It lasts while it has tokens, which the adapter sees to.
  Grant: 100 * 365 * DAY,
};

/** A client's parallel sessions share one refresh token, so it keeps working for this long after its first use. */
export const REFRESH_GRACE = MINUTE;

/** Until a token is issued for them. */
export const UNUSED_LIFETIMES: Record<string, number> = { Grant: 10 * MINUTE, Client: DAY, ClientDocument: DAY };

/** From its latest token. Clients keep their registration, and do not all notice when it is gone. */
export const USED_CLIENT_LIFETIME = 365 * DAY;
