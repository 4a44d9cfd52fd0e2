// Replies and webhooks name content by the same tags, so that a cache can drop what a change has made stale.

/** Every change to a type's live content makes this tag stale. Lists, filters and relations depend on it. */
export const typeTag = (uid: string): string => uid;

export const documentTag = (uid: string, documentId: string): string => `${uid}:${encodeURIComponent(documentId)}`;

/** This stands for all the type's document tags, where a change is too large to name each. */
export const everyDocumentTag = (uid: string): string => `${uid}:*`;

/** Collects what one request has read. */
export class ContentReads {
  readonly tags = new Set<string>();
  hasDrafts = false;
  readonly #address: string;

  constructor(address: string) {
    this.#address = address;
  }

  /** A document is named only if the request's address names it, since the caller may not know of any other. */
  add(uid: string, documentId?: string): void {
    if (documentId === undefined || !this.#address.includes(documentId)) this.tags.add(typeTag(uid));
    else this.tags.add(documentTag(uid, documentId)).add(everyDocumentTag(uid));
  }
}
