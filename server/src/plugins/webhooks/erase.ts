import { isRecord, type Content } from 'mortise-cms/internal';
import type { Delivery } from './send.ts';

/**
 * Gives what is left of an unsent message that mentions an erased document. Receivers must still hear that it is gone,
 * and of changes to the documents that link to it, so those messages stay and name it only by its ids.
 */
export function withoutErased({ id, message }: Delivery, documentId: string): Delivery | undefined {
  const isErased = (value: unknown): value is Content.Values => isRecord(value) && value.documentId === documentId;
  const onlyIds = (_key: string, value: unknown): unknown =>
    isErased(value) ? { id: value.id, documentId: value.documentId, locale: value.locale } : value;
  const subject = message.entry ?? message.media;
  // A front end that is not told to drop a cached page would go on showing it.
  const isNeeded = subject
    ? !isErased(subject) || message.event.endsWith('.delete')
    : message.event.startsWith('cache.');
  return isNeeded ? { id, message: JSON.parse(JSON.stringify(message, onlyIds)) as Delivery['message'] } : undefined;
}
