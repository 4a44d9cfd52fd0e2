import { z } from 'mortise-cms/internal';
import type { Configuration } from 'oidc-provider';
import { InvalidClientMetadata } from 'oidc-provider/lib/helpers/errors.js';
import readBody from 'raw-body';
import { requestUrl } from '../../../shared/outbound/open-url.ts';
import type { OAuthServer } from '../server.ts';
import { adapterFor } from './adapter.ts';

const GRANT_TYPES = ['authorization_code', 'refresh_token'];
const LARGEST_DOCUMENT = 10 * 1024;

interface ClientDocument {
  text: string;
  cacheControl: string | undefined;
}

const metadataSchema = z.object({
  client_name: z.string().max(200).nullish(),
  redirect_uris: z
    .array(
      z
        .string()
        .max(1000)
        .regex(/^[!-~]+$/, 'must be printable ASCII'),
    )
    .max(10),
  grant_types: z.array(z.string()).default(GRANT_TYPES),
});

/** Other metadata is dropped, so that no other URL of a client is ever fetched or shown. */
const KEPT = /^(client_(id|secret)|token_endpoint_auth_method|response_types$)/;

function sanitizeMetadata(metadata: Record<string, unknown>): void {
  const { data, error } = metadataSchema.safeParse(metadata);
  if (error) throw new InvalidClientMetadata(`${error.issues[0]!.path[0]?.toString()}: ${error.issues[0]!.message}`);
  for (const key of Object.keys(metadata)) if (!KEPT.test(key)) delete metadata[key];
  Object.assign(metadata, {
    client_name: data.client_name || undefined,
    redirect_uris: data.redirect_uris,
    grant_types: data.grant_types.filter((type) => GRANT_TYPES.includes(type)),
    // Few clients state their type. A native one may use loopback on any port or its own scheme, but no other http URL.
    application_type: data.redirect_uris.every((uri) => uri.startsWith('https:')) ? 'web' : 'native',
  });
}

async function download({ allowedHosts }: OAuthServer, id: string, signal?: AbortSignal): Promise<ClientDocument> {
  const response = await requestUrl(new URL(id), { allowedHosts, signal });
  try {
    if (response.statusCode !== 200) throw new Error(`It answered with the status ${response.statusCode}.`);
    const text = await readBody(response, { limit: LARGEST_DOCUMENT, encoding: 'utf8' });
    metadataSchema.extend({ client_id: z.literal(id) }).parse(JSON.parse(text));
    return { text, cacheControl: response.headers['cache-control'] };
  } finally {
    response.destroy();
  }
}

/** Each good document is stored, so that an outage at a client's host stops no sign-in or refresh on any node. */
async function fetchDocument(server: OAuthServer, id: string, signal?: AbortSignal): Promise<Response> {
  const stored = adapterFor(server, 'ClientDocument');
  try {
    const { text, cacheControl = '' } = await download(server, id, signal);
    await stored.upsert(id, { text }, 0);
    return new Response(text, { headers: { 'cache-control': cacheControl } });
  } catch (error) {
    const last = await server.records.find('ClientDocument', id);
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message;
    const outcome = last ? 'its last good copy is used' : 'the client cannot sign in';
    server.strapi.log.warn(
      `The OAuth client document ${JSON.stringify(id)} could not be read, so ${outcome}: ${JSON.stringify(cause)}`,
    );
    return last ? new Response(last.text as string) : Response.error();
  }
}

/** A client either registers, or publishes a metadata document at the URL that is its id. */
export const clientSettings = (server: OAuthServer): Configuration => ({
  clientAuthMethods: ['none', 'client_secret_basic', 'client_secret_post'],
  clientDefaults: { grant_types: GRANT_TYPES, id_token_signed_response_alg: 'ES256' },
  extraClientMetadata: {
    properties: ['redirect_uris'],
    validator: (_ctx, _key, _value, metadata) => sanitizeMetadata(metadata),
  },
  // The library's signal ends a request after 2.5 seconds.
  fetch: (url, init) => fetchDocument(server, url as string, init?.signal ?? undefined),
  fetchResponseBodyLimits: { 'client_id metadata document': LARGEST_DOCUMENT },
});
