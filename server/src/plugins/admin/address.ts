import type { Core } from 'mortise-cms/internal';

export interface PanelAddress {
  url: string;
  /** The panel's path in a browser, without a final slash. */
  publicPath: string;
  /** The panel's path on this server, which differs behind a proxy that strips the path of `server.url`. */
  mountPath: string;
}

const pathOf = (url: string): string => new URL(url).pathname.replace(/\/+$/, '');

export function panelAddress({ config }: Core.Strapi): PanelAddress {
  const server = config.get<string>('server.absoluteUrl');
  const given = config.get<string | null>('admin.url') || '/admin';
  const url = (/^https?:/i.test(given) ? given : `${server}/${given.replace(/^\/+/, '')}`).replace(/\/+$/, '');
  const publicPath = pathOf(url);
  const isUnderServer = `${url}/`.startsWith(`${server}/`);
  return { url, publicPath, mountPath: isUnderServer ? publicPath.slice(pathOf(server).length) : publicPath };
}
