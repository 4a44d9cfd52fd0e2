import { createHmac } from 'node:crypto';
import type { Delivery } from './outbox.ts';
import { SECRET_PREFIX, type SigningWebhook } from './store.ts';

export interface SendSettings {
  defaultHeaders: Record<string, string>;
  timeout: number;
}

/** These headers follow the Standard Webhooks specification, so that receivers can use its libraries. */
function signatureHeaders(secret: string, { message_id: id, body }: Delivery): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const key = Buffer.from(secret.slice(SECRET_PREFIX.length), 'base64');
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64');
  return { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': `v1,${signature}` };
}

/** Gives what went wrong, or undefined if the receiver took the message. */
export async function send(
  webhook: SigningWebhook,
  delivery: Delivery,
  { defaultHeaders, timeout }: SendSettings,
): Promise<string | undefined> {
  const own = { 'X-Strapi-Event': delivery.event, 'Content-Type': 'application/json' };
  const headers = new Headers();
  for (const layer of [defaultHeaders, webhook.headers, own, signatureHeaders(webhook.secret, delivery)])
    for (const [name, value] of Object.entries(layer)) headers.set(name, value);
  try {
    // A redirect could carry the content and the headers to an address that nobody chose.
    const options = { headers, body: delivery.body, signal: AbortSignal.timeout(timeout) };
    const response = await fetch(webhook.url, { method: 'POST', redirect: 'manual', ...options });
    await response.body?.cancel();
    return response.ok ? undefined : `The receiver answered ${response.status}.`;
  } catch (error) {
    const { message, cause } = error as Error & { cause?: NodeJS.ErrnoException };
    return cause?.code ?? cause?.message ?? message;
  }
}
