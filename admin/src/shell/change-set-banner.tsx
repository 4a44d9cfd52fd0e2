import { Button, Group } from '@mantine/core';
import { GitPullRequestDraft } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'react-router';
import { changeSetFor, inChangeSet } from '../api/change-set.ts';
import { useApi } from '../api/queries.ts';
import classes from './change-set-banner.module.css';

const BY_STATE: Record<string, string> = {
  open: 'Nothing here is live until it is merged.',
  submitted: 'It is waiting for review. A change here takes it out of review.',
  scheduled: 'It is scheduled to merge. A change here cancels that.',
  merged: 'It is merged, and takes no more changes.',
  reverted: 'It was reverted, and takes no more changes.',
  discarded: 'It was discarded, and takes no more changes.',
};

function Banner({ id, address }: { id: string; address: string }): ReactNode {
  const { data: set, error } = useApi('/change-sets/:id', { id });
  return (
    <section className={classes.banner} aria-label="Change set">
      <GitPullRequestDraft size={18} />
      <div>
        You are in the change set <b>{set?.title ?? id}</b>. {error?.message ?? (set && BY_STATE[set.state])}
      </div>
      <Group gap={6} wrap="nowrap">
        <Button component={Link} to={`/change-sets/${encodeURIComponent(id)}`} size="compact-sm" variant="default">
          Review
        </Button>
        <Button component={Link} to={inChangeSet(address, null)} size="compact-sm" variant="default">
          Leave the set
        </Button>
      </Group>
    </section>
  );
}

export function ChangeSetBanner(): ReactNode {
  const { pathname, search } = useLocation();
  const id = changeSetFor(pathname);
  return id && <Banner id={id} address={pathname + search} />;
}
