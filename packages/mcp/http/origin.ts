import type { Context } from 'koa';
import picomatch from 'picomatch';
import type { EndpointSettings } from '../config.ts';

const LOOPBACK_NAME = /^(localhost|[\w.-]+\.localhost|127(\.\d{1,3}){3}|\[::1\]|0\.0\.0\.0)$/;
const LOOPBACK_ADDRESS = /^(::1$|(::ffff:)?127\.)/;

const hostnameOf = (host: string): string => host.toLowerCase().replace(/:\d*$/, '');

/**
 * Guards against web pages that aim a browser at this server. A page can make its own name resolve to loopback, so a
 * request that arrives there must carry a name that we know. Elsewhere, or behind a proxy, only `allowedHosts` can
 * say which names are right, and the Origin that browsers send with each POST is the check.
 */
export function createOriginCheck(
  { allowedHosts, allowedOrigins = [] }: EndpointSettings,
  publicUrl: string | undefined,
): (ctx: Context) => 'host' | 'origin' | undefined {
  const own = publicUrl && URL.canParse(publicUrl) ? new URL(publicUrl) : undefined;
  const isListed = picomatch((allowedHosts ?? []).map(hostnameOf), { literalBrackets: true });
  const origins = new Set([own, ...allowedOrigins.map((origin) => new URL(origin))].map((url) => url?.origin));
  // Sandboxed frames and local files have this origin, and any page can take it on.
  origins.delete('null');
  const isKnownHost = (name: string): boolean => LOOPBACK_NAME.test(name) || name === own?.hostname || isListed(name);
  const isKnownOrigin = (origin: string): boolean =>
    origins.has(origin) || (URL.canParse(origin) && LOOPBACK_NAME.test(new URL(origin).hostname));

  return ({ req, app }) => {
    const { host = '', origin } = req.headers;
    if (!isKnownHost(hostnameOf(host))) {
      if (allowedHosts || (!app.proxy && LOOPBACK_ADDRESS.test(req.socket.localAddress ?? ''))) return 'host';
    }
    return origin === undefined || isKnownOrigin(origin) ? undefined : 'origin';
  };
}
