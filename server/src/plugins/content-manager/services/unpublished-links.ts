import type { Content } from 'mortise-cms/internal';
import { slugOf } from '../../../shared/content-types.ts';

const MOST_LISTED = 50;

/** What a tool's reply says of the links that its write could not make live. */
export interface UnpublishedLinks {
  note: string;
  total: number;
  links: Content.UnpublishedLink[];
}

export function unpublishedLinksOf({ _state: state }: Content.Document): UnpublishedLinks | undefined {
  const links = state?.unpublishedLinks;
  if (!links) return undefined;
  return {
    note: 'These link changes are not live. Each is held by the document named, and only its draft has the change. Tell the user.',
    total: links.length,
    links: links.slice(0, MOST_LISTED).map((link) => ({ ...link, type: slugOf(link.type) })),
  };
}
