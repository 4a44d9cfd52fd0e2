/** These are one provider's settings, under its name in the store's `grant`. */
export interface Grant {
  enabled?: boolean;
  icon?: string;
  /** This is the client id. */
  key?: string;
  secret?: string;
  /** The browser returns to this page of the front end. */
  callback?: string;
  scope?: string | string[];
  scope_delimiter?: string;
  subdomain?: string;
  /** With an OpenID issuer, the endpoints are discovered. */
  issuer?: string;
  jwksurl?: string;
  authorize_url?: string;
  access_url?: string;
  api_url?: string;
  token_endpoint_auth_method?: string;
  custom_params?: Record<string, string>;
  pkce?: boolean;
  allowAccessTokens?: boolean;
}

export interface Tokens {
  access_token?: string;
  id_token?: string;
  [key: string]: unknown;
}

/** Any further key is stored on a new member. */
export interface Profile {
  username?: string;
  email?: string;
}

export interface AuthRequest {
  accessToken?: string;
  query: Tokens;
  providers: Record<string, Grant>;
  /** This is set only if the server fetched the tokens itself. Otherwise they came from a caller. */
  grantResponse?: Tokens;
}

export interface AuthProvider {
  enabled?: boolean;
  icon?: string;
  grantConfig?: Grant;
  authCallback?(request: AuthRequest): Profile | Promise<Profile>;
}
