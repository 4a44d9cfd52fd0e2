import ipaddr from 'ipaddr.js';

/** Gives the key under which a rate limit counts an address. An IPv6 /64 is one customer, so it counts as one. */
export function networkOf(ip: string): string {
  if (!ipaddr.isValid(ip)) return 'unknown';
  const address = ipaddr.process(ip);
  return address instanceof ipaddr.IPv6 ? address.parts.slice(0, 4).join(':') : address.toString();
}
