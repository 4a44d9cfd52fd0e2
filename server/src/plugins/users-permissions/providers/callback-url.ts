import type { Grant } from './types.ts';

/** This is the default of `callback.validate`. Only the query and the fragment may differ from the stored page. */
export function validateCallback(callback: string, grant: Grant): void {
  const [asked, allowed] = [new URL(callback), new URL(grant.callback ?? '')];
  // Origins are not compared, since every custom scheme has the origin "null".
  if ((['protocol', 'host', 'pathname'] as const).some((part) => asked[part] !== allowed[part]))
    throw new Error("The callback is not the page in the provider's settings.");
}
