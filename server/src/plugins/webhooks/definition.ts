import { errors, z } from 'mortise-cms/internal';

function isSendable(headers: Record<string, string>): boolean {
  try {
    return new Headers(headers) instanceof Headers;
  } catch {
    return false;
  }
}

function hasNoLogin(url: string): boolean {
  const { username, password } = URL.parse(url) ?? {};
  return !username && !password;
}

export const headersSchema = z
  .record(z.string(), z.union([z.string(), z.number().transform(String)]))
  .refine(isSendable, 'A header has a character that HTTP does not allow.');

const eventsSchema = z.array(z.string().regex(/^[\w.:-]{1,100}$/, 'Give a name such as "entry.publish".')).max(200);

const definitionSchema = z.object({
  name: z.string().trim().min(1).max(255),
  url: z
    .url({ protocol: /^https?$/, error: 'Give an address that starts with https:// or http://.' })
    .max(2048)
    .refine(hasNoLogin, 'Send the user name and password in an Authorization header.'),
  headers: headersSchema.default({}),
  events: eventsSchema.default([]),
  /** These events are sent for one content type only, whose uid is the key. */
  contentTypeEvents: z.record(z.string(), eventsSchema).default({}),
  isEnabled: z.boolean().default(true),
});

export type Definition = z.output<typeof definitionSchema>;
export type WebhookInput = z.input<typeof definitionSchema>;
export type Webhook = Definition & { id: string };

export function readDefinition(input: unknown): Definition {
  const result = definitionSchema.safeParse(input);
  if (result.success) return result.data;
  throw new errors.ValidationError(`The webhook is invalid. ${z.prettifyError(result.error)}`);
}

export function isSubscribed(
  { isEnabled, events, contentTypeEvents }: Definition,
  event: string,
  uid: unknown,
): boolean {
  const isOwnType = typeof uid === 'string' && Object.hasOwn(contentTypeEvents, uid);
  return isEnabled && (events.includes(event) || (isOwnType && contentTypeEvents[uid]!.includes(event)));
}
