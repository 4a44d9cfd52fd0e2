import type { TrashPage } from '#api';
import { Button, Group } from '@mantine/core';
import { File, FolderClosed, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useAdmin } from '../../api/admin.ts';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { useErase } from '../../ui/erase.tsx';
import { SearchBox, usePagedApi, useListStateInUrl } from '../../ui/list-controls.tsx';
import { Time } from '../../ui/labels.tsx';
import { List, type Column, type RowAction } from '../../ui/list.tsx';
import { Page } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { MEDIA_ACTIONS } from './upload.tsx';

type Item = TrashPage['results'][number];

export function Trash(): ReactNode {
  const listing = useListStateInUrl();
  const { can } = useAdmin();
  const { query, more } = usePagedApi('/media/trash', { name: listing.query.q }, 'cursor');
  const restore = useAction(
    ({ kind, id }: Item) => api.post('/media/restore', { [kind === 'folder' ? 'folderIds' : 'fileIds']: [id] }),
    { done: 'Restored' },
  );
  const erase = useErase();
  const actions = ({ item: { kind, name, id } }: { item: Item }): (RowAction | false)[] => [
    kind === 'asset' && erase({ kind: 'file', name, target: { trashId: id } }),
  ];
  const columns: Column<{ id: string; item: Item }>[] = [
    {
      title: 'Name',
      cell: ({ item }) => (
        <Group gap="xs" wrap="nowrap" style={{ overflowWrap: 'anywhere' }}>
          {item.kind === 'folder' ? <FolderClosed size={16} color="var(--oak)" /> : <File size={16} />}
          {item.name}
        </Group>
      ),
    },
    { title: 'Deleted', cell: ({ item }) => <Time at={item.deletedAt} /> },
    {
      title: 'Action',
      end: true,
      cell: ({ item }) => (
        <Button
          size="xs"
          variant="default"
          aria-label={`Restore ${item.name}`}
          disabled={!can(MEDIA_ACTIONS.create) || !can(MEDIA_ACTIONS.update) || restore.isPending}
          onClick={() => restore.mutate(item)}
        >
          Restore
        </Button>
      ),
    },
  ];
  return (
    <Page
      title="Trash"
      description="A restored file has its old address, and documents show it again."
      back={{ to: '/media', label: 'Media library' }}
    >
      <Group>
        <SearchBox label="Search the trash" listing={listing} />
      </Group>
      <div className="card">
        <Loaded query={query}>
          {(pages) => {
            const items = pages.flatMap(({ results }) => results).map((item) => ({ id: item.kind + item.id, item }));
            if (items.length === 0)
              return <Empty icon={Trash2} title={listing.query.q ? 'Nothing matches' : 'The trash is empty'} />;
            return (
              <List
                label="Deleted media"
                items={items}
                columns={columns}
                menu={{ nameOf: ({ item }) => item.name, actions }}
              />
            );
          }}
        </Loaded>
        {more}
      </div>
    </Page>
  );
}
