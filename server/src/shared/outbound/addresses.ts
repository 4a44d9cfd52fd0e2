import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');
/** Azure's host agent lies in a public range. */
const AZURE_HOST = '168.63.129.16';

/** Refuses every special range, including the IPv6 ones that carry an IPv4 address, and text that is no address. */
export function isPublicAddress(text: string): boolean {
  if (isIP(text) === 0 || !ipaddr.isValid(text) || text === AZURE_HOST) return false;
  const address = ipaddr.parse(text);
  return address.range() === 'unicast' && (address.kind() === 'ipv4' || address.match(GLOBAL_IPV6));
}
