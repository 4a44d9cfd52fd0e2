import { Client as Client2, StreamableHTTPClientTransport as Transport2 } from '@modelcontextprotocol/client';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as Transport1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { REDIRECT } from './site.ts';

const SDKS = {
  'SDK 1': [Client1, Transport1, {}, (params) => params.get('code')],
  'SDK 2': [Client2, Transport2, { versionNegotiation: { mode: { pin: '2026-07-28' } } }, (params) => params],
};

export const SDK_NAMES = Object.keys(SDKS);

/**
 * Connects a real client that knows nothing but the endpoint's URL. `signIn` gets the URL that the client would open
 * in a browser, and gives the parameters of the redirect.
 */
export async function connectSdk(
  sdk,
  url,
  signIn,
  { redirectUrl = REDIRECT, clientMetadataUrl, name = sdk, fetch } = {},
) {
  const [Client, Transport, options, callback] = SDKS[sdk];
  const kept = {};
  const keep = (key) => (value) => void (kept[key] = value);
  const authProvider = {
    redirectUrl,
    clientMetadataUrl,
    clientMetadata: { client_name: name, redirect_uris: [redirectUrl] },
    clientInformation: () => kept.client,
    saveClientInformation: keep('client'),
    tokens: () => kept.tokens,
    saveTokens: keep('tokens'),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep('verifier'),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep('discovery'),
    redirectToAuthorization: keep('url'),
  };
  const open = () => [
    new Client({ name, version: '1' }, options),
    new Transport(new URL(url), { authProvider, fetch }),
  ];
  const [first, transport] = open();
  const refusal = await first.connect(transport).catch((error) => error);
  if (!kept.url) throw refusal;
  await transport.finishAuth(callback(await signIn(kept.url.href)));
  const [client, signedIn] = open();
  await client.connect(signedIn);
  return { client, kept };
}
