import type { ChangeSet, SetReview } from '#api';
import { Button, Group, Progress, Select, Stack, Switch, Text } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { ArrowUp, FileDiff } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import { api } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { Notice, Time } from '../../ui/labels.tsx';
import { Pager, useListStateInUrl, type ListState } from '../../ui/list-controls.tsx';
import { Page } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import classes from './change-sets.module.css';
import { Discussion } from './comments.tsx';
import { ReviewedDocument } from './document.tsx';
import { isUnmerged, StateTag, type Reviewing } from './states.tsx';
import { Summary, SUMMARY_ID } from './summary.tsx';

function Filters({ review, listing: { query, update } }: { review: SetReview; listing: ListState }): ReactNode {
  const { types, counts } = review;
  const hasTypes = types.length > 1 || query.type;
  const hasBlocked = counts.blocked > 0 || query.blocked;
  if (query.documentId)
    return (
      <Group>
        <Button variant="default" onClick={() => update({ documentId: '' })}>
          Show all documents
        </Button>
      </Group>
    );
  if (!hasTypes && !hasBlocked) return null;
  return (
    <Group gap="sm">
      {hasTypes && (
        <Select
          aria-label="Type"
          placeholder="Every type"
          clearable
          data={types.map(({ uid, name, count }) => ({ value: uid, label: `${name} (${count.toLocaleString()})` }))}
          value={query.type ?? null}
          onChange={(type) => update({ type: type ?? '' })}
        />
      )}
      {hasBlocked && (
        <Switch
          label={`Only what needs attention (${counts.blocked.toLocaleString()})`}
          checked={Boolean(query.blocked)}
          onChange={({ target }) => update({ blocked: target.checked ? 'true' : '' })}
        />
      )}
    </Group>
  );
}

function NoChanges({ set, review }: { set: ChangeSet; review: SetReview }): ReactNode {
  if (review.counts.documents > 0) return <Empty icon={FileDiff} title="No document fits these filters" />;
  if (set.isExpired) return <Empty icon={FileDiff} title="Its changes are no longer kept" />;
  if (set.state === 'discarded') return <Empty icon={FileDiff} title="Its changes were discarded" />;
  const edit = set.can.change && (
    <Button component={Link} to={`/content?changeSet=${set.id}`}>
      Edit content in this set
    </Button>
  );
  return (
    <Empty icon={FileDiff} title={review.readsAll ? 'No changes yet' : 'No changes that you may read'} action={edit} />
  );
}

function Documents({
  reviewing,
  review,
  listing,
}: {
  reviewing: Reviewing;
  review: SetReview;
  listing: ListState;
}): ReactNode {
  const top = useRef<HTMLDivElement>(null);
  // The keyboard goes on from the top of the new page.
  function turn(changes: ListState['query']): void {
    listing.update(changes);
    top.current?.focus({ preventScroll: true });
  }
  return (
    <Stack ref={top} tabIndex={-1} style={{ outline: 0 }}>
      <Filters review={review} listing={listing} />
      {review.documents.length === 0 && (
        <div className="card">
          <NoChanges set={reviewing.set} review={review} />
        </div>
      )}
      {review.documents.map((document) => (
        <ReviewedDocument key={document.documentId} reviewing={reviewing} document={document} />
      ))}
      <Pager listing={{ ...listing, update: turn }} noun="document" total={review.total} pageCount={review.pageCount} />
      {review.documents.length > 2 && (
        <Group>
          <Button
            variant="default"
            leftSection={<ArrowUp size={16} />}
            onClick={() => document.getElementById(SUMMARY_ID)?.focus()}
          >
            Back to the summary
          </Button>
        </Group>
      )}
    </Stack>
  );
}

/**
 * `seen` is the version that the reviewer has before them, and a merge names it. Their own changes move it on. Anyone else's
 * must be taken in with a button, so that nothing slips in behind a page that was already read.
 */
function Review({ set }: { set: ChangeSet }): ReactNode {
  const [seen, setSeen] = useState(set.version);
  const listing = useListStateInUrl();
  const { page, type, blocked, documentId } = listing.query;
  // A large set takes a while to compare, so that is done again only for a new version or state, and not for a comment.
  const input = { id: set.id, page, type, blocked, documentId };
  const review = useQuery({
    queryKey: ['/change-sets/:id/review', input, seen, isUnmerged(set.state) || set.state],
    queryFn: ({ signal }) => api.get('/change-sets/:id/review', input, { signal }),
    staleTime: 'static',
    gcTime: 0,
    placeholderData: keepPreviousData,
  });
  const newest = Math.max(set.version, review.data?.version ?? 0);
  const isOutdated = isUnmerged(set.state) && newest > seen;
  const reviewing: Reviewing = {
    set,
    seen,
    onChanged: ({ version }) => setSeen(version),
    reload: () => void review.refetch(),
  };
  function takeIn(): void {
    setSeen(newest);
    listing.update({});
  }
  return (
    <>
      <div role="status" className={classes.outdated}>
        {isOutdated && (
          <Notice tone="warn">
            <Group gap="xs">
              This set has changed since you opened it.
              <Button size="compact-sm" variant="default" onClick={takeIn}>
                Review the new version
              </Button>
            </Group>
          </Notice>
        )}
      </div>
      <div className={classes.review}>
        <Summary reviewing={reviewing} review={review.data} isCurrent={!isOutdated && review.data?.version === seen} />
        <section className={classes.changes} aria-label="Changes" aria-busy={review.isPlaceholderData}>
          {review.isPlaceholderData && (
            <Progress className={classes.busy} size="xs" value={100} animated aria-label="Loading" />
          )}
          <Loaded query={review}>
            {(found) => <Documents reviewing={reviewing} review={found} listing={listing} />}
          </Loaded>
        </section>
        <Discussion set={set} />
      </div>
    </>
  );
}

export function ReviewPage(): ReactNode {
  const query = useApi('/change-sets/:id', { id: useParams().id! }, { refetchInterval: 5000, gcTime: 0 });
  const set = query.data;
  const description = set && (
    <>
      <Group gap={8}>
        <StateTag state={set.state} />
        <Text size="sm">
          Opened by {set.owner} <Time at={set.createdAt} />
        </Text>
        {Object.entries({ Merged: set.merged, Reverted: set.reverted }).map(
          ([verb, step]) =>
            step && (
              <Text key={verb} size="sm">
                · {verb} by {step.by} <Time at={step.at} />
              </Text>
            ),
        )}
      </Group>
      {set.description && <div className={classes.words}>{set.description}</div>}
    </>
  );
  return (
    <Page
      title={set?.title ?? 'Change set'}
      description={description}
      back={{ to: '/change-sets', label: 'Change sets' }}
    >
      <Loaded query={query}>{(found) => <Review key={found.id} set={found} />}</Loaded>
    </Page>
  );
}
