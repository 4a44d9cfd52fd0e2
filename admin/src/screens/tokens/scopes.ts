const USUAL_ORDER = ['find', 'findOne', 'readDrafts', 'create', 'update', 'delete'];

export const actionOf = (scope: string): string => scope.slice(scope.lastIndexOf('.') + 1);
const ownerOf = (scope: string): string => scope.slice(0, Math.max(0, scope.lastIndexOf('.')));
const rank = (scope: string): number => USUAL_ORDER.indexOf(actionOf(scope)) + 1 || USUAL_ORDER.length + 1;

/** Groups the Content API's scopes by their controller, with the usual actions first. */
export const groupScopes = (scopes: string[]): [owner: string, scopes: string[]][] =>
  [...Map.groupBy(new Set(scopes), ownerOf)].map(([owner, group]) => [
    owner,
    group.toSorted((a, b) => rank(a) - rank(b)),
  ]);
