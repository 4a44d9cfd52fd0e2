import type { Asset, UsesQuestion } from '#api';
import { Button, Group, Menu, Modal, Text } from '@mantine/core';
import { FolderPlus, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link, Route, Routes } from 'react-router';
import { useAdmin } from '../../api/admin.ts';
import { inChangeSet } from '../../api/change-set.ts';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { confirm } from '../../ui/confirm.tsx';
import { useListStateInUrl } from '../../ui/list-controls.tsx';
import { Form } from '../../ui/form.tsx';
import { counted } from '../../ui/format.ts';
import { Page } from '../../ui/page.tsx';
import { Details } from './details.tsx';
import { FolderDialog, FolderSelect, type Folder } from './folders.tsx';
import { folderOf, MediaBrowser, toggled } from './browser.tsx';
import { Trash } from './trash.tsx';
import { MEDIA_ACTIONS, UploadButton, useUploader } from './upload.tsx';

const CONSEQUENCE =
  'Deleted files are no longer served, and documents stop showing them. The trash can bring them back.';

const idsOf = (assets: Asset[]): number[] => assets.map(({ id }) => id);

function MoveDialog(props: { assets: Asset[]; onClose: () => void; onMoved: () => void }): ReactNode {
  const { assets, onClose, onMoved } = props;
  const [folder, setFolder] = useState(assets[0]?.folder?.id ?? null);
  const move = useAction(() => api.post('/media/move', { ids: idsOf(assets), folder }), {
    done: 'Moved',
    showsError: true,
    onSuccess: onMoved,
  });
  return (
    <Modal opened onClose={onClose} title={`Move ${counted(assets.length, 'file')}`}>
      <Form action={move} onSubmit={move.mutate} verb="Move">
        <FolderSelect label="To the folder" value={folder} onChange={setFolder} />
      </Form>
    </Modal>
  );
}

function Library(): ReactNode {
  const { can } = useAdmin();
  const listing = useListStateInUrl();
  const uploader = useUploader(folderOf(listing));
  const [selected, setSelected] = useState<Asset[]>([]);
  const [dialog, setDialog] = useState<{ folder?: Partial<Folder>; isMove?: true }>({});
  const close = (): void => setDialog({});
  const { file, page } = listing.query;
  const open = (asset?: Asset): void => listing.update({ file: asset && String(asset.id), page });
  function finish(): void {
    if (file) open();
    setSelected([]);
    close();
  }
  const remove = useAction((run: () => Promise<unknown>) => run(), { done: 'Moved to the trash', onSuccess: finish });
  const askToDelete = (what: string, usesOf: UsesQuestion, run: () => Promise<unknown>): void =>
    confirm({
      title: `Delete ${what}?`,
      message: CONSEQUENCE,
      verb: 'Delete',
      usesOf,
      onConfirm: () => remove.mutate(run),
    });
  const deleteFiles = (assets: Asset[]): void =>
    askToDelete(
      assets.length > 1 ? counted(assets.length, 'file') : assets[0]!.name,
      { uid: 'plugin::upload.file', documentIds: assets.map(({ documentId }) => documentId) },
      () => api.post('/media/delete', { ids: idsOf(assets) }),
    );

  const folderMenu = (folder: Folder): ReactNode => (
    <>
      <Menu.Item onClick={() => setDialog({ folder })}>Rename or move</Menu.Item>
      <Menu.Item
        c="var(--bad)"
        onClick={() =>
          askToDelete(`${folder.name} and all that is in it`, { folderId: folder.id }, () =>
            api.delete('/media/folders/:id', { id: folder.id }),
          )
        }
      >
        Delete
      </Menu.Item>
    </>
  );
  const forSelection = selected.length > 0 && (
    <Group gap="xs">
      <Text size="sm">{selected.length} selected</Text>
      <Button size="xs" variant="default" onClick={() => setDialog({ isMove: true })}>
        Move
      </Button>
      <Button size="xs" variant="default" c="var(--bad)" onClick={() => deleteFiles(selected)}>
        Delete
      </Button>
      <Button size="xs" variant="default" onClick={finish}>
        Clear
      </Button>
    </Group>
  );
  const actions = (
    <>
      <Button component={Link} to={inChangeSet('/media/trash')} variant="default" leftSection={<Trash2 size={16} />}>
        Trash
      </Button>
      {can(MEDIA_ACTIONS.create) && (
        <Button
          variant="default"
          leftSection={<FolderPlus size={16} />}
          onClick={() => setDialog({ folder: { parent: folderOf(listing) } })}
        >
          New folder
        </Button>
      )}
      <UploadButton uploader={uploader} />
    </>
  );
  const editing = { folderMenu, onToggle: (asset: Asset) => setSelected(toggled(selected, asset)) };
  const { folder, isMove } = dialog;
  return (
    <Page title="Media library" actions={actions}>
      <MediaBrowser
        {...{ listing, uploader, selected }}
        {...(can(MEDIA_ACTIONS.update) && editing)}
        actions={forSelection}
        onOpen={open}
      />
      {file && <Details key={file} id={Number(file)} onClose={() => open()} onDelete={(one) => deleteFiles([one])} />}
      {folder && <FolderDialog folder={folder} onClose={close} />}
      {isMove && <MoveDialog assets={selected} onClose={close} onMoved={finish} />}
    </Page>
  );
}

export default function Media(): ReactNode {
  return (
    <Routes>
      <Route path="trash" element={<Trash />} />
      <Route path="*" element={<Library />} />
    </Routes>
  );
}
