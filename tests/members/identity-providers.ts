import { hash } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { jest } from '@jest/globals';
import { exportJWK, generateKeyPair } from 'jose';
import { listen } from '../media/loopback.ts';

export const CLIENT = { key: 'site', secret: 'site secret+' };

/** Runs a real OpenID provider that signs in whoever `login_hint` names. A name with "unverified" is just that. */
export async function startOpenIdProvider(redirectUri) {
  // The library warns about its in-memory storage and about Node 20.
  jest.spyOn(console, 'warn').mockImplementation(() => {});
  const { default: Provider } = await import('oidc-provider');
  let provider;
  async function answer(request, response) {
    if (!request.url.startsWith('/interaction/')) return provider.callback()(request, response);
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: params.login_hint, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    const result = { login: { accountId: params.login_hint }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  }
  const server = await listen(answer);
  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  provider = new Provider(server.url, {
    jwks: { keys: [await exportJWK(privateKey)] },
    clients: [CLIENT.key, 'other'].map((client_id) => ({
      client_id,
      client_secret: CLIENT.secret,
      redirect_uris: [redirectUri],
    })),
    claims: { email: ['email', 'email_verified'], profile: ['preferred_username'] },
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false }, introspection: { enabled: true, allowedPolicy: () => true } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_ctx, sub) => ({
      accountId: sub,
      claims: () => ({
        sub,
        email: `${sub}@Example.com`,
        email_verified: !sub.includes('unverified'),
        preferred_username: sub,
      }),
    }),
  });
  async function tokenOf(accountId, clientId) {
    const grant = new provider.Grant({ accountId, clientId });
    const scope = 'openid email';
    grant.addOIDCScope(scope);
    const client = await provider.Client.find(clientId);
    return new provider.AccessToken({ accountId, client, grantId: await grant.save(), scope }).save();
  }
  async function idTokenOf(sub, clientId) {
    const token = new provider.IdToken({}, { client: await provider.Client.find(clientId) });
    for (const claim of Object.entries({ sub, email: `${sub}@example.com`, email_verified: true })) token.set(...claim);
    return token.issue({ use: 'idtoken' });
  }
  return { url: server.url, close: () => server.close(), tokenOf, idTokenOf };
}

/** Answers the calls that Mortise makes to Google and GitHub, in their shapes. A token is "NAME.CLIENT". */
export function startOAuthProvider() {
  return listen(async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, 'http://localhost');
    const body = await text(request);
    const send = (value, status = 200) => response.writeHead(status).end(JSON.stringify(value));
    if (pathname === '/authorize') {
      const code = `${query.get('login_hint')}.${query.get('code_challenge')}`;
      const location = `${query.get('redirect_uri')}?code=${code}&state=${query.get('state')}`;
      return response.writeHead(302, { location }).end();
    }
    if (pathname === '/token') {
      const { code, code_verifier, client_id, client_secret } = Object.fromEntries(new URLSearchParams(body));
      const [name, challenge] = code.split('.');
      const isRight = client_secret === CLIENT.secret && hash('sha256', code_verifier, 'base64url') === challenge;
      return send(isRight ? { access_token: `${name}.${client_id}` } : { error: 'bad_verification_code' });
    }
    const token = query.get('access_token') ?? (body ? JSON.parse(body).access_token : request.headers.authorization);
    const [name, client] = token.replace('Bearer ', '').split('.');
    const [email, verified] = [`${name}@example.com`, !name.includes('unverified')];
    if (pathname === '/tokeninfo') return send({ aud: client, email, email_verified: String(verified) });
    if (pathname === '/user') return send({ login: name, email: null });
    if (pathname === '/user/emails')
      return send([
        { email: 'old@example.com', primary: false, verified: true },
        { email, primary: true, verified },
      ]);
    return pathname === `/applications/${client}/token` ? send({ app: { client_id: client } }) : send({}, 404);
  });
}
