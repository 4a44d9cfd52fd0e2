import { errors, type Core } from 'mortise-cms/internal';
import { panelAddress } from '../address.ts';

const HEADER = 'X-Mortise-Panel';

function isFromElsewhere(strapi: Core.Strapi, ctx: Core.Context): boolean {
  const [site, origin] = [ctx.get('Sec-Fetch-Site'), ctx.get('Origin')];
  if (site) return site !== 'same-origin';
  // Browsers leave Sec-Fetch-Site out over plain HTTP.
  return (
    origin !== '' && ![ctx.host, new URL(panelAddress(strapi).url).host].includes(origin.replace(/^https?:\/\//, ''))
  );
}

/**
 * No form, link or image can send the header. Reads are checked too, since an app's CORS settings may let its own
 * front end send cookies and any header.
 */
export function assertSameOrigin(strapi: Core.Strapi, ctx: Core.Context): void {
  if (!ctx.get(HEADER) || isFromElsewhere(strapi, ctx))
    throw new errors.ForbiddenError("Only the admin panel's own pages may call its API.");
}
