import type { ContentType, Status } from '#api';
import type { ReactNode } from 'react';
import { inChangeSet } from '../../api/change-set.ts';
import { Tag } from '../../ui/labels.tsx';

export const STATUSES = { draft: 'Draft', modified: 'Modified', published: 'Published' };
const TONES = { draft: 'plain', modified: 'warn', published: 'good' } as const;

export { labelOf } from '../../ui/wording.ts';

export const listed = (names: string[]): string => new Intl.ListFormat('en').format(names);

export const StatusTag = ({ status }: { status: Status }): ReactNode => (
  <Tag tone={TONES[status]}>{STATUSES[status]}</Tag>
);

/** Builds the address of a type's screen. `rest` is a documentId, "new" or "deleted", and what follows it. */
export const screenOf = (uid: string, rest: string = '', locale?: string | null): string =>
  inChangeSet(`/content/${uid}${rest && `/${rest}`}${locale ? `?locale=${encodeURIComponent(locale)}` : ''}`);

export const DOCUMENT = '/content/:uid/documents/:documentId';

export const documentParams = (uid: string, documentId?: string | null): { uid: string; documentId: string } => ({
  uid,
  documentId: documentId ?? 'new',
});

export const localeOf = ({ locales }: ContentType, asked: string | null | undefined): string | undefined =>
  (locales.find(({ code }) => code === asked) ?? locales[0])?.code;

export const ALL_TYPES = { to: '/content', label: 'Content' };
