import { createHmac } from 'node:crypto';
import { describeError, describeStatus } from './failures.ts';
import type { SigningWebhook } from './store.ts';

export const SECRET_PREFIX = 'whsec_';

/** This is the input of the job that sends one message to one webhook. */
export interface Delivery {
  id: string;
  message: { event: string; [key: string]: unknown };
}

export interface SendSettings {
  defaultHeaders: Record<string, string>;
  timeout: number;
}

/** These headers follow the Standard Webhooks specification, so that receivers can use its libraries. */
function signatureHeaders(secret: string, id: string, body: string): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const key = Buffer.from(secret.slice(SECRET_PREFIX.length), 'base64');
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64');
  return { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': `v1,${signature}` };
}

/** Throws, with the reason in plain words, unless the receiver took the message. */
export async function send(
  webhook: SigningWebhook,
  { id, message }: Delivery,
  { defaultHeaders, timeout }: SendSettings,
): Promise<void> {
  const body = JSON.stringify(message);
  const own = { 'X-Strapi-Event': message.event, 'Content-Type': 'application/json' };
  const headers = new Headers();
  for (const layer of [defaultHeaders, webhook.headers, own, signatureHeaders(webhook.secret, id, body)])
    for (const [name, value] of Object.entries(layer)) headers.set(name, value);
  // A redirect could carry the content and the headers to an address that nobody chose.
  const options = { method: 'POST', redirect: 'manual', headers, body, signal: AbortSignal.timeout(timeout) } as const;
  const response = await fetch(webhook.url, options).catch((error: unknown) => {
    throw new Error(describeError(error));
  });
  await response.body?.cancel().catch(() => {});
  if (!response.ok) throw new Error(describeStatus(response.status));
}
