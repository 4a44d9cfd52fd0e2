import { createHmac, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';

const MAX_AGE_SECONDS = 300;

const pages = new Map<string, { tags: string[]; page: Promise<string> }>();

/** A page is stored before it is ready, so that a change that arrives meanwhile drops it too. */
export function cached(path: string, tags: string[], render: () => Promise<string>): Promise<string> {
  const known = pages.get(path);
  if (known) return known.page;
  const page = render();
  pages.set(path, { tags, page });
  page.catch(() => pages.delete(path));
  return page;
}

function isSigned(body: string, headers: IncomingHttpHeaders, secret: string): boolean {
  const [id, timestamp] = [String(headers['webhook-id']), Number(headers['webhook-timestamp'])];
  const key = Buffer.from(secret.slice('whsec_'.length), 'base64');
  const expected = Buffer.from(`v1,${createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')}`);
  const given = Buffer.from(String(headers['webhook-signature']));
  const isRecent = Math.abs(Date.now() / 1000 - timestamp) < MAX_AGE_SECONDS;
  return isRecent && given.length === expected.length && timingSafeEqual(given, expected);
}

/** Drops the pages that a `cache.stale` message names. Gives false if Mortise did not sign it. */
export function revalidate(body: string, headers: IncomingHttpHeaders): boolean {
  const secret = process.env.WEBHOOK_SECRET;
  if (!secret || !isSigned(body, headers, secret)) return false;
  const { tags: stale = [] } = JSON.parse(body) as { tags?: string[] };
  for (const [path, { tags }] of pages) if (tags.some((tag) => stale.includes(tag))) pages.delete(path);
  return true;
}
