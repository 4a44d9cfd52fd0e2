import type { Core } from 'mortise-cms/internal';
import { serviceOf, storeOf } from '../names.ts';
import { settingOf } from '../settings.ts';
import { CATALOG, fetchProfile, withKnownEndpoints } from './catalog.ts';
import type { AuthProvider, AuthRequest, Profile } from './types.ts';

export interface ProvidersRegistry {
  getAll(): Record<string, AuthProvider>;
  get(name: string): AuthProvider | undefined;
  add(name: string, provider: AuthProvider): void;
  remove(name: string): void;
  run(request: AuthRequest & { provider: string }): Promise<Profile>;
}

export function providersRegistry(): ProvidersRegistry {
  // Names come from requests, so "constructor" must find nothing.
  const providers: Record<string, AuthProvider> = Object.create(null);
  providers.email = { enabled: true, icon: 'envelope', grantConfig: {} };
  for (const [name, { icon, scope }] of Object.entries(CATALOG))
    providers[name] = {
      enabled: false,
      icon,
      grantConfig: { key: '', secret: '', callback: '', scope: [...scope] },
      authCallback: (request) => fetchProfile(name, request),
    };
  return {
    getAll: () => providers,
    get: (name) => providers[name],
    add: (name, provider) => void (providers[name] = provider),
    remove: (name) => void Reflect.deleteProperty(providers, name),
    async run({ provider: name, ...request }) {
      const provider = providers[name];
      return provider?.authCallback ? provider.authCallback(request) : fetchProfile(name, request);
    },
  };
}

/** Gives each registered provider an entry in the `grant` setting. What is stored already wins. */
export async function storeProviderSettings(strapi: Core.Strapi): Promise<void> {
  const stored = await settingOf(strapi, 'grant');
  const value = { ...stored };
  for (const [name, provider] of Object.entries(serviceOf(strapi, 'providers-registry').getAll()))
    value[name] = { icon: provider.icon, enabled: provider.enabled, ...provider.grantConfig, ...stored[name] };
  if (JSON.stringify(value) !== JSON.stringify(stored)) await storeOf(strapi).set({ key: 'grant', value });
  for (const [name, grant] of Object.entries(value)) {
    const { enabled, issuer, authorize_url } = withKnownEndpoints(name, grant);
    if (enabled && name !== 'email' && !issuer && !authorize_url)
      strapi.log.warn(
        `Members cannot sign in through "${name}", whose endpoints are unknown. ` +
          'Give its settings an "issuer", or an "authorize_url" and an "access_url" for OAuth 2.',
      );
  }
}
