import { Anchor, Modal, SegmentedControl, Stack, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useApi } from '../../api/queries.ts';
import { CodeBlock } from '../../ui/code.tsx';
import { optionsOf } from '../../ui/format.ts';
import { Notice } from '../../ui/labels.tsx';
import { Loaded } from '../../ui/states.tsx';

const KINDS = { publish: 'Merged and published', drafts: 'Merged only' };

export function PreviewDialog({ id, onClose }: { id: number; onClose: () => void }): ReactNode {
  const [kind, setKind] = useState('publish');
  const preview = useApi(
    '/change-sets/:id/preview',
    { id, publish: String(kind === 'publish') },
    { staleTime: 'static', gcTime: 0 },
  );
  return (
    <Modal opened onClose={onClose} title="Preview the site" size="36rem">
      <Stack>
        <SegmentedControl aria-label="Kind of merge" data={optionsOf(KINDS)} value={kind} onChange={setKind} />
        <Loaded query={preview}>
          {({ key, pages }) => {
            if (!key) return <Notice tone="warn">A preview shows every change, and you may not read them all.</Notice>;
            return (
              <>
                {pages.map(({ title, url }, index) => (
                  <Anchor key={index} href={url} target="_blank" rel="noreferrer" size="sm" underline="always">
                    {title}
                  </Anchor>
                ))}
                {pages[0]?.warning && <Notice tone="warn">{pages[0].warning}</Notice>}
                <Text size="sm">
                  When your site sends this key in the header <span className="mono">Mortise-Change-Set</span>, the
                  Content API answers as it would after the merge. Anyone who has the key can see that until it expires.
                </Text>
                <CodeBlock label="Preview key" value={key} />
              </>
            );
          }}
        </Loaded>
      </Stack>
    </Modal>
  );
}
