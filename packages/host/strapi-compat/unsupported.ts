import type { Subsystem } from '../../kernel/index.ts';

/** These serve Strapi's own command, admin, API descriptions and query engine. */
const MISSING_EXPORTS = new Set(
  `Database packageManager generateInstallId emitAudit getDeviceName parseUserAgent buildSessionMetadata
  sanitizeSessionEntry sortSessionsForDisplay transformUidToValidOpenApiName buildPublicationFilterWhere
  validatePublicationFilterQueryParam hasPublishedVersionBooleanToPublicationFilterMode`.split(/\s+/),
);

/** Wraps the exports, so that reading one that only Strapi has throws instead of giving undefined. */
export function guardExports(exports: object): object {
  const guarded: object = new Proxy(
    { ...exports },
    {
      get(target, name) {
        if (name === 'default') return guarded;
        if (MISSING_EXPORTS.has(String(name)))
          throw new Error(`Strapi's "${String(name)}" export is not supported. Replace it with code of your own.`);
        return Reflect.get(target, name);
      },
    },
  );
  return guarded;
}

/** Refuses what only Strapi has, rather than run an app with a piece of it silently missing. */
export function unsupportedSubsystem(): Subsystem {
  // The getter is not enumerable, so only code that asks for it by name fails.
  const members = Object.defineProperty({}, 'sessionManager', {
    configurable: true,
    get: () => {
      throw new Error('strapi.sessionManager is not supported. Remove the code that uses it.');
    },
  });
  return { members };
}
