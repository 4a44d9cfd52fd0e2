export type ContentApiTokenType = 'read-only' | 'full-access' | 'custom';

export interface ContentApiCaller {
  /** An anonymous caller has no token. */
  readonly token: { readonly id: number; readonly name: string; readonly type: ContentApiTokenType } | undefined;
  /** The caller is a signed-in member of the site. */
  readonly isMember?: boolean;
  /** Takes a route's scope, such as `api::article.article.find`. */
  can(scope: string): boolean;
}

/** A plugin may keep the grants of anonymous callers, as the Public role of members does. */
export interface AnonymousRole {
  caller(): Promise<ContentApiCaller>;
  list(): Promise<string[]>;
  add(scope: string): Promise<void>;
  remove(scope: string): Promise<void>;
}

export interface ContentApiAuthenticator {
  /** Returns the anonymous caller without a secret, and undefined for a secret that is not valid. */
  authenticate(secret?: string): Promise<ContentApiCaller | undefined>;
  /** Makes routes' scopes known, so that a misspelt grant can be refused. `source` is asked each time. */
  registerScopes(source: () => Iterable<string>): void;
}
