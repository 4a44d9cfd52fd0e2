import type { ContentType, Deletion } from '#api';
import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useErase } from '../../../ui/erase.tsx';
import { usePagedApi } from '../../../ui/list-controls.tsx';
import { Tag, Time } from '../../../ui/labels.tsx';
import { List, type Column, type RowAction } from '../../../ui/list.tsx';
import { Page } from '../../../ui/page.tsx';
import { Empty, Loaded } from '../../../ui/states.tsx';
import { screenOf } from '../naming.tsx';

export function Deleted({ type: { uid, name } }: { type: ContentType }): ReactNode {
  const { query, more } = usePagedApi('/content/:uid/deleted', { uid }, 'before');
  const erase = useErase();
  const actions = ({ title, documentId }: Deletion): (RowAction | false)[] => [
    erase({ kind: 'document', name: title, target: { uid, documentId } }),
  ];
  const columns: Column<Deletion>[] = [
    {
      title: 'Document',
      cell: ({ documentId, locale, title }) => (
        <>
          <Link className="row-link" to={screenOf(uid, `${documentId}/history`, locale)}>
            {title}
          </Link>{' '}
          {locale && <Tag>{locale}</Tag>}
        </>
      ),
    },
    { title: 'Deleted by', minor: true, cell: ({ by }) => by },
    { title: 'Deleted', width: '9rem', cell: ({ at }) => <Time at={at} /> },
  ];
  return (
    <Page
      title="Deleted documents"
      description="Open one to see it and restore it."
      back={{ to: screenOf(uid), label: name }}
    >
      <div className="card">
        <Loaded query={query}>
          {(pages) => {
            const entries = pages.flatMap((page) => page.entries);
            if (entries.length === 0 && !more) return <Empty icon={Trash2} title="Nothing is deleted" />;
            return (
              <List
                label="Deleted documents"
                items={entries}
                columns={columns}
                menu={{ nameOf: ({ title }) => title, actions }}
              />
            );
          }}
        </Loaded>
        {more}
      </div>
    </Page>
  );
}
