import { isRecord } from '../../utils/index.ts';
import type { Values } from '../schema/model.ts';

/** This is an image as rich text stores it. Only blocks can have a `hash`, which editors copy from the file. */
export interface WrittenImage extends Values {
  url: string;
}

/** An address has to fit an index entry of PostgreSQL. Longer ones are data URLs, not files. */
const LONGEST_ADDRESS = 800;
const LOOPBACK = /^https?:\/\/(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(:\d+)?(?=\/|$)/;

export const withoutQuery = (url: string): string => url.split(/[?#]/, 1)[0]!;

/** Gives the path of a URL on this site, and any other URL whole. The query is left out, since signatures change. */
function urlAddress(url: string, siteUrl: string): string {
  // A change set's preview of a file has a folder of its own in the path.
  const bare = withoutQuery(url).replace(/\/uploads\/preview-[0-9a-f]{32}\//, '/uploads/');
  return bare.startsWith(`${siteUrl}/`) ? bare.slice(siteUrl.length) : bare.replace(LOOPBACK, '');
}

const isUsable = (address: string): boolean =>
  address !== '' && address.length <= LONGEST_ADDRESS && !/^data:|\0/.test(address);

/** Gives the key by which an image finds its file. The hash is preferred, since it survives a move to another host. */
export function addressOf({ url, hash }: WrittenImage, siteUrl: string): string | undefined {
  const hasHash = typeof hash === 'string' && hash !== '' && url.includes(hash);
  const address = hasHash ? `#${hash}` : urlAddress(url, siteUrl);
  return isUsable(address) ? address : undefined;
}

/** Maps each address that a file has now to the name of its format. The original's name is empty. */
export function addressesOfFile(file: Values | undefined, siteUrl: string): Map<string, string> {
  const addresses = new Map<string, string>();
  const formats = Object.entries(isRecord(file?.formats) ? file.formats : {});
  for (const [format, object] of [...formats, ['', file] as const]) {
    if (!isRecord(object) || typeof object.url !== 'string') continue;
    const own = [urlAddress(object.url, siteUrl), typeof object.hash === 'string' ? `#${object.hash}` : ''];
    for (const address of own.filter(isUsable)) addresses.set(address, format);
  }
  return addresses;
}

/**
 * A local file's URL is a path. Strapi's editor stores it with the server's URL in front, and pages rely on that, so
 * an image that was written with a host keeps having one. `isForeign` says that the host is not known to be this site.
 */
export function hostFor(written: string, siteUrl: string): { host: string; isForeign: boolean } {
  const host = /^(https?:\/\/.*?)\/uploads\//.exec(withoutQuery(written))?.[1];
  if (!host) return { host: '', isForeign: false };
  const isSiteUrlUnknown = LOOPBACK.test(siteUrl);
  return isSiteUrlUnknown ? { host, isForeign: !LOOPBACK.test(host) } : { host: siteUrl, isForeign: false };
}
