import type { Reply } from '#api';
import { Box, Modal, SegmentedControl, Textarea, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { GitPullRequest } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { useAddress } from '../../ui/address.ts';
import { Subtext } from '../../ui/facts.tsx';
import { Form } from '../../ui/form.tsx';
import { optionsOf } from '../../ui/format.ts';
import { Time } from '../../ui/labels.tsx';
import { usePagedApi } from '../../ui/list-controls.tsx';
import { AddButton, List, type Column } from '../../ui/list.tsx';
import { Page } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { StateTag } from './states.tsx';

const VIEWS = { unmerged: 'Current', submitted: 'Waiting', merged: 'Merged', all: 'All' };
type View = keyof typeof VIEWS;

const COLUMNS: Column<Reply<'/change-sets'>['sets'][number]>[] = [
  {
    title: 'Title',
    cell: ({ id, title, owner, updatedAt }) => (
      <>
        <Link className="row-link" to={`/change-sets/${id}`}>
          {title}
        </Link>
        <Box hiddenFrom="md">
          <Subtext>
            {owner} · <Time at={updatedAt} />
          </Subtext>
        </Box>
      </>
    ),
  },
  { title: 'Opened by', minor: true, cell: ({ owner }) => owner },
  { title: 'State', cell: ({ state }) => <StateTag state={state} /> },
  { title: 'Changed', minor: true, end: true, cell: ({ updatedAt }) => <Time at={updatedAt} /> },
];

function NewSet({ onClose }: { onClose: () => void }): ReactNode {
  const navigate = useNavigate();
  const form = useForm({ initialValues: { title: '', description: '' } });
  const create = useAction(() => api.post('/change-sets', form.values), {
    showsError: true,
    onSuccess: ({ id }) => navigate(`/change-sets/${id}`),
  });
  return (
    <Modal opened onClose={onClose} title="New change set">
      <Form action={create} onSubmit={create.mutate} verb="Create change set">
        <TextInput label="Title" required maxLength={200} data-autofocus {...form.getInputProps('title')} />
        <Textarea label="Description" autosize minRows={3} maxLength={10_000} {...form.getInputProps('description')} />
      </Form>
    </Modal>
  );
}

export function ChangeSetList(): ReactNode {
  const [address, set] = useAddress();
  const view = Object.hasOwn(VIEWS, address.show ?? '') ? (address.show as View) : 'unmerged';
  const { query, more } = usePagedApi('/change-sets', { show: view }, 'before');
  const [isCreating, setCreating] = useState(false);
  return (
    <Page
      title="Change sets"
      description="Each holds changes that the site does not show yet. Review them once, and they go live together."
      actions={<AddButton onClick={() => setCreating(true)}>New change set</AddButton>}
    >
      <section className="card" aria-label="Change sets">
        <div className="toolbar">
          <SegmentedControl
            aria-label="Show"
            data={optionsOf(VIEWS)}
            value={view}
            onChange={(next) => set('show', next)}
          />
        </div>
        <Loaded query={query}>
          {(pages) => {
            const sets = pages.flatMap((page) => page.sets);
            if (sets.length > 0) return <List label="Change sets" items={sets} columns={COLUMNS} />;
            return (
              <Empty icon={GitPullRequest} title="No change set here">
                An agent with a proposer token opens one with its first write. You can open one too.
              </Empty>
            );
          }}
        </Loaded>
        {more}
      </section>
      {isCreating && <NewSet onClose={() => setCreating(false)} />}
    </Page>
  );
}
