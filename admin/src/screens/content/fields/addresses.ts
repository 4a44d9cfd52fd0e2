import { defaultUrlTransform } from 'react-markdown';

const EMAIL = /^[^\s@/:]+@[^\s@/:]+\.[^\s@/:]+$/;
const HOST = /^(?:[\p{L}\d-]+\.)+(\p{L}{2,}|\d{1,3})(?::\d+)?(?:[/?#]|$)/u;
const FILE_TYPE = /^(html?|php|aspx?|pdf|docx?|xlsx?|csv|txt|xml|json|png|jpe?g|gif|webp|svg|mp[34])$/i;

/** Adds the scheme that people leave out. Without it, a browser takes "www.example.com" for a path on the site itself. */
export function completeAddress(typed: string): string {
  const address = typed.trim();
  if (EMAIL.test(address)) return `mailto:${address}`;
  const ending = HOST.exec(address)?.[1];
  return ending && !FILE_TYPE.test(ending) ? `https://${address}` : address;
}

/** Says whether following the address runs no script. */
export const isSafeAddress = (address: string): boolean =>
  /^tel:/i.test(address) || defaultUrlTransform(address) === address;
