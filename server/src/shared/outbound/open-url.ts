import { lookup, type LookupAddress } from 'node:dns';
import { get as getHttp, type IncomingMessage } from 'node:http';
import { get as getHttps } from 'node:https';
import { isIP, type LookupFunction } from 'node:net';
import { errors, MINUTE_MS } from 'mortise-cms/internal';
import { isPublicAddress } from './addresses.ts';

const MOST_REDIRECTS = 5;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const DEFAULT_PORTS: Record<string, string> = { 'http:': '80', 'https:': '443' };
const IDLE_MS = MINUTE_MS;

export interface UrlRules {
  /** These `host:port` entries may have a private address. */
  allowedHosts: readonly string[];
  signal?: AbortSignal;
}

/** A name that does not resolve gets the same error, so that it tells nobody which internal names exist. */
const refusal = (host: string): Error =>
  new errors.ValidationError(`The host "${host}" has no public address. Give a URL on the public internet.`);

/** The socket connects to the very addresses that are checked here, so a second DNS answer cannot replace them. */
const publicLookup: LookupFunction = (host, options, done) =>
  lookup(host, { ...options, all: true }, (error, addresses: LookupAddress[]) => {
    if (error || !addresses.every(({ address }) => isPublicAddress(address))) done(refusal(host), []);
    else if (options.all) done(null, addresses);
    else done(null, addresses[0]!.address, addresses[0]!.family);
  });

function parseUrl(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (url && url.protocol in DEFAULT_PORTS) return url;
  throw new errors.ValidationError(
    base ? `${base.host} redirects to something that is no http or https URL.` : 'Give a whole http or https URL.',
  );
}

/** Sends one GET to a public URL, and gives the response whatever its status. */
export function requestUrl(url: URL, { allowedHosts, signal }: UrlRules): Promise<IncomingMessage> {
  const hostAndPort = `${url.hostname}:${url.port || DEFAULT_PORTS[url.protocol]}`;
  const isListed = allowedHosts.some((entry) => entry.toLowerCase() === hostAndPort);
  // Node looks nothing up for a host that is an address already.
  const literal = url.hostname.replace(/^\[|\]$/g, '');
  if (!isListed && isIP(literal) !== 0 && !isPublicAddress(literal)) throw refusal(url.hostname);
  const get = url.protocol === 'https:' ? getHttps : getHttp;
  const headers = { 'User-Agent': 'Mortise', Accept: '*/*', 'Accept-Encoding': 'identity' };
  // With no agent there is no proxy, and no socket left from a request that was under other rules.
  const options = { agent: false, headers, signal, timeout: IDLE_MS, lookup: isListed ? undefined : publicLookup };
  return new Promise((resolve, reject) => {
    const outgoing = get(url, options, resolve).on('error', reject);
    outgoing.on('timeout', () => outgoing.destroy(new Error('it stopped answering')));
  });
}

/** Gets a public URL and follows its redirects, each of which is held to the same rules. */
export async function openUrl(address: string, rules: UrlRules): Promise<{ url: URL; response: IncomingMessage }> {
  let url = parseUrl(address);
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const response = await requestUrl(url, rules);
    const { statusCode = 0, headers } = response;
    if (statusCode === 200) return { url, response };
    response.destroy();
    if (!REDIRECTS.has(statusCode) || !headers.location) {
      const Failure = statusCode === 404 ? errors.NotFoundError : errors.ValidationError;
      throw new Failure(`${url.host} answered with status ${statusCode}. Check the URL.`);
    }
    url = parseUrl(headers.location, url);
  }
  throw new errors.ValidationError(`The URL redirects more than ${MOST_REDIRECTS} times. Give the final one.`);
}
