import type { HelmetOptions } from 'helmet';
import type { Log } from '../log.ts';

const KEYWORD =
  /^(none|self|strict-dynamic|report-sample|inline-speculation-rules|(wasm-)?unsafe-\w+|(nonce|sha256|sha384|sha512)-.*)$/;

/**
 * Strapi's older helmet sends a keyword without its quotes as it is, and ours refuses it. Adding the quotes would allow
 * what the site has never allowed, so a leading space takes the keyword past that check unchanged.
 */
export function allowUnquotedKeywords(options: HelmetOptions, log: Log): HelmetOptions {
  const policy = options.contentSecurityPolicy;
  if (typeof policy !== 'object') return options;
  const directives = Object.entries(policy.directives ?? {}).map(([name, given]) => {
    const pass = (source: unknown): unknown => {
      if (typeof source !== 'string' || !KEYWORD.test(source)) return source;
      log.warn(`config/middlewares: Browsers ignore ${source} in "${name}" without its quotes. Write "'${source}'".`);
      return ` ${source}`;
    };
    return [name, Array.isArray(given) ? given.map(pass) : pass(given)];
  });
  return { ...options, contentSecurityPolicy: { ...policy, directives: Object.fromEntries(directives) } };
}
