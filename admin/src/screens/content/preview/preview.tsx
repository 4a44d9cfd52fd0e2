import type { OpenDocument, Reply } from '#api';
import { ActionIcon, Group, SegmentedControl, Text } from '@mantine/core';
import { useLocalStorage, useToggle } from '@mantine/hooks';
import { notifications } from '@mantine/notifications';
import { keepPreviousData } from '@tanstack/react-query';
import { ExternalLink, Smartphone } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useApi } from '../../../api/queries.ts';
import { ErrorNotice, Notice } from '../../../ui/labels.tsx';
import { ToolButton } from '../fields/frame.tsx';
import { DOCUMENT, documentParams } from '../naming.tsx';
import classes from './preview.module.css';
import { SiteFrame } from './site-frame.tsx';

type Shown = 'draft' | 'published';

const VERSIONS = [
  { value: 'draft', label: 'Draft' },
  { value: 'published', label: 'Published' },
];

export interface Preview {
  /** The app has a preview for this document. */
  isOffered: boolean;
  isOpen: boolean;
  toggle: () => void;
  address: Reply<`${typeof DOCUMENT}/preview`> | undefined;
  error: Error | null;
  status: Shown;
  setStatus: (status: Shown) => void;
}

export function usePreview(uid: string, { documentId, locale, saved, hasPreview }: OpenDocument): Preview {
  const [isWanted, setIsWanted] = useLocalStorage({ key: 'mortise-preview', defaultValue: false });
  const [chosen, setStatus] = useState<Shown>('draft');
  const status = saved?.publishedAt ? chosen : 'draft';
  const enabled = hasPreview && saved !== null;
  const { data: address, error } = useApi(
    `${DOCUMENT}/preview`,
    { ...documentParams(uid, documentId), locale, status },
    { enabled, gcTime: 0, placeholderData: keepPreviousData },
  );
  const isOffered = enabled && Boolean(address?.url ?? error);
  const toggle = (): void => setIsWanted(!isWanted);
  return { isOffered, isOpen: isOffered && isWanted, toggle, address, error, status, setStatus };
}

interface PaneProps {
  preview: Preview;
  latest: OpenDocument;
  hasDrafts: boolean;
  isDirty: boolean;
  /** Goes to a field, and says whether the form has it. */
  onShow: (path: string) => Promise<boolean>;
}

export function PreviewPane({
  preview,
  latest: { documentId, locale, saved },
  hasDrafts,
  isDirty,
  onShow,
}: PaneProps): ReactNode {
  const { address, error, status, setStatus } = preview;
  const [isNarrow, toggleWidth] = useToggle();
  async function show(source: URLSearchParams): Promise<void> {
    const isOwn = source.get('documentId') === documentId && (source.get('locale') ?? locale) === locale;
    if (!isOwn) notifications.show({ message: 'This text belongs to another document or locale.' });
    else if (!(await onShow(source.get('path') ?? '')))
      notifications.show({ message: 'This text has no field in the form.' });
  }
  return (
    <section className={`card ${classes.pane}`} aria-label="Preview" data-narrow={isNarrow}>
      <Group className={classes.bar} gap="xs" wrap="nowrap">
        {hasDrafts && saved?.publishedAt && (
          <SegmentedControl
            size="xs"
            aria-label="Version"
            data={VERSIONS}
            value={status}
            onChange={(value) => setStatus(value as Shown)}
          />
        )}
        <Text size="xs" c="dimmed" flex={1}>
          {isDirty ? 'Save to see your edits.' : 'It shows what is saved.'}
        </Text>
        <ToolButton label="Phone width" icon={Smartphone} pressed={isNarrow} onClick={() => toggleWidth()} />
        {address?.url && (
          <ActionIcon
            component="a"
            href={address.url}
            target="_blank"
            rel="noreferrer"
            variant="subtle"
            c="dimmed"
            aria-label="Open in a new tab"
          >
            <ExternalLink size={16} />
          </ActionIcon>
        )}
      </Group>
      <ErrorNotice error={error} />
      {address?.warning && <Notice tone="warn">{address.warning}</Notice>}
      {address?.url && (
        <SiteFrame
          key={address.page}
          url={address.url}
          revision={JSON.stringify(saved)}
          onFieldClick={(source) => void show(source)}
        />
      )}
    </section>
  );
}
