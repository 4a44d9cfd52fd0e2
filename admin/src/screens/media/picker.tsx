import type { Asset } from '#api';
import { Button, Group, Modal } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useListState } from '../../ui/list-controls.tsx';
import { counted } from '../../ui/format.ts';
import { folderOf, MediaBrowser, toggled } from './browser.tsx';
import { familyOf } from './thumbnail.tsx';
import { UploadButton, useUploader } from './upload.tsx';

interface PickerProps {
  many?: boolean;
  /** These are a media field's `allowedTypes`. */
  kinds?: string[];
  onPick: (assets: Asset[]) => void;
  onClose: () => void;
}

const kindOf = (asset: Asset): string =>
  ['image', 'video', 'audio'].includes(familyOf(asset)) ? `${familyOf(asset)}s` : 'files';

export function MediaPicker({ many, kinds, onPick, onClose }: PickerProps): ReactNode {
  const listing = useListState();
  const [selected, setSelected] = useState<Asset[]>([]);
  function pick(assets: Asset[]): void {
    onPick(assets);
    onClose();
  }
  const toggle = (asset: Asset): void => (many ? setSelected(toggled(selected, asset)) : pick([asset]));
  const uploader = useUploader(folderOf(listing), (uploaded) => {
    const fitting = uploaded.filter((asset) => kinds?.includes(kindOf(asset)) ?? true);
    setSelected((earlier) => (many ? [...earlier, ...fitting] : fitting.slice(0, 1)));
  });
  const actions = (
    <Group gap="xs">
      <UploadButton uploader={uploader} variant="default" />
      {selected.length > 0 && <Button onClick={() => pick(selected)}>Use {counted(selected.length, 'file')}</Button>}
    </Group>
  );
  return (
    <Modal opened onClose={onClose} title={many ? 'Choose files' : 'Choose a file'} size="62rem">
      <MediaBrowser
        {...{ listing, uploader, kinds, selected, actions }}
        onOpen={toggle}
        onToggle={many ? toggle : undefined}
      />
    </Modal>
  );
}
