// The address alone says which change set the panel works in, so that a reload or a copied link stays in it.

const PARAMETER = 'changeSet';
/** These screens and routes can work inside a change set. */
const SCOPED = /^\/(content|media|uses|erase)\b/;

export const currentChangeSet = (): string | undefined =>
  new URLSearchParams(location.search).get(PARAMETER) || undefined;

/** Gives the change set that a link to this screen stays in. */
export const changeSetFor = (path: string): string | undefined => (SCOPED.test(path) ? currentChangeSet() : undefined);

/** The list of types is the same in every set. */
export const changeSetOfRequest = (route: string): string | undefined =>
  route === '/content' ? undefined : changeSetFor(route);

/** Puts a screen's address into a change set, or with null takes it out. By default it stays in the current one. */
export function inChangeSet(address: string, id: string | number | null = changeSetFor(address) ?? null): string {
  const { pathname, searchParams } = new URL(address, location.origin);
  if (id === null) searchParams.delete(PARAMETER);
  else searchParams.set(PARAMETER, String(id));
  return searchParams.size > 0 ? `${pathname}?${searchParams}` : pathname;
}
