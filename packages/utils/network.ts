import ipaddr from 'ipaddr.js';

/** The key under which a rate limit counts an address. One IPv6 customer has a whole /64, so that counts as one. */
export function networkOf(ip: string): string {
  if (!ipaddr.isValid(ip)) return 'unknown';
  const address = ipaddr.process(ip);
  return address instanceof ipaddr.IPv6 ? address.parts.slice(0, 4).join(':') : address.toString();
}
