import { errors, SECOND_MS } from 'mortise-cms/internal';
import type { Grant } from './types.ts';

export const bearer = (token: string = ''): Record<string, string> => ({ Authorization: `Bearer ${token}` });

/** RFC 6749 has both parts form-encoded first. */
export const basic = ({ key = '', secret = '' }: Grant): Record<string, string> => ({
  Authorization: `Basic ${btoa(`${encodeURIComponent(key)}:${encodeURIComponent(secret)}`)}`,
});

/** A body makes it a POST. An error names only the host, since the rest of a URL may hold a token. */
export async function askProvider<Answer>(
  url: string,
  headers: Record<string, string> = {},
  body?: string | URLSearchParams,
): Promise<Answer> {
  const { host } = new URL(url);
  const response = await fetch(url, {
    ...(body && { method: 'POST', body }),
    headers: { Accept: 'application/json', 'User-Agent': 'mortise', ...headers },
    redirect: 'error',
    signal: AbortSignal.timeout(10 * SECOND_MS),
  }).catch(() => {
    throw new errors.ApplicationError(`The provider at ${host} did not answer.`);
  });
  const text = await response.text();
  const isJson = /^\s*[[{]/.test(text);
  const answer = (isJson ? JSON.parse(text) : Object.fromEntries(new URLSearchParams(text))) as { error?: unknown };
  // GitHub reports a wrong code with the status 200.
  if (response.ok && !answer.error) return answer as Answer;
  const reason = typeof answer.error === 'string' ? answer.error.slice(0, 100) : response.status;
  throw new errors.ApplicationError(`The provider at ${host} refused the request (${reason}).`);
}

/** Posts a form as this site's client. */
export function askAsClient<Answer>(grant: Grant, url: string, form: Record<string, string>): Promise<Answer> {
  if (grant.secret && grant.token_endpoint_auth_method === 'client_secret_basic')
    return askProvider(url, basic(grant), new URLSearchParams(form));
  const client = { client_id: grant.key ?? '', ...(grant.secret && { client_secret: grant.secret }) };
  return askProvider(url, {}, new URLSearchParams({ ...form, ...client }));
}
