import type { HeldCall } from '#api';
import { Button, Text, UnstyledButton } from '@mantine/core';
import { Check, ChevronRight, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, type ApiError } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { Subtext } from '../../ui/facts.tsx';
import { Notice, Time } from '../../ui/labels.tsx';
import { Loaded } from '../../ui/states.tsx';
import { plainly } from '../../ui/wording.ts';
import { labelOf } from '../content/naming.tsx';
import classes from './approvals.module.css';
import { HeldChange } from './held-change.tsx';

interface RowProps {
  call: HeldCall;
  isWaiting: boolean;
  isOpen: boolean;
  onToggle: () => void;
}

const OUTCOMES = {
  approved: <Notice tone="good">Approved. The agent has 15 minutes to repeat the call.</Notice>,
  rejected: <Notice tone="warn">Rejected. Nothing was changed.</Notice>,
  gone: <Notice>Someone else has decided this, or it has lapsed.</Notice>,
};

/** A call is one line until it is opened, and only then is its change loaded. */
export function HeldCallRow({ call, isWaiting, isOpen, onToggle }: RowProps): ReactNode {
  const { id, tool, document, tokenName, owner } = call;
  const decide = useAction((decision: 'approved' | 'rejected') => api.post('/approvals/:id', { id, decision }), {
    showsError: true,
  });
  const held = useApi('/approvals/:id', { id }, { enabled: isOpen && isWaiting && !decide.isPending });
  const obstacle = held.data?.obstacle ?? ((decide.error as ApiError | null)?.details.obstacle as string | undefined);
  const problem = obstacle ? `This call cannot be approved. ${obstacle}` : decide.error?.message;
  const outcome = decide.isSuccess ? decide.variables : !isWaiting && !decide.isPending && 'gone';
  const title = document && (document.title ?? document.typeName);
  const isBusy = (decision: string): boolean => decide.isPending && decide.variables === decision;
  return (
    <article
      className={classes.call}
      data-open={isOpen || undefined}
      aria-label={[labelOf(tool), title].filter(Boolean).join(': ')}
    >
      <UnstyledButton className={classes.summary} aria-expanded={isOpen} onClick={onToggle}>
        <ChevronRight size={16} />
        <div>
          <Text component="div" size="sm" style={{ overflowWrap: 'anywhere' }}>
            <b>{labelOf(tool)}</b>
            {title && `: ${title}`}
            {document?.locale && ` (${document.locale})`}
          </Text>
          <Subtext>
            {tokenName ?? owner}, <Time at={call.createdAt} />
          </Subtext>
        </div>
      </UnstyledButton>
      {problem && !outcome && (
        <div className={classes.problem}>
          <Notice tone="bad">{plainly(problem)}</Notice>
        </div>
      )}
      {isOpen && (held.data || !outcome) && (
        <div className={classes.change}>
          <Loaded query={held}>{(found) => <HeldChange held={found} />}</Loaded>
          <Subtext>
            {tool} on {call.endpoint}
            {tokenName && owner && `, with a token of ${owner}`}. It is held as {id}, and lapses{' '}
            <Time at={call.expiresAt} />.
          </Subtext>
        </div>
      )}
      <footer aria-live="polite">
        {outcome ? (
          OUTCOMES[outcome]
        ) : (
          <>
            <Button
              variant="default"
              leftSection={<X size={16} />}
              loading={isBusy('rejected')}
              onClick={() => decide.mutate('rejected')}
            >
              Reject
            </Button>
            <Button
              leftSection={<Check size={16} />}
              disabled={Boolean(held.data?.obstacle)}
              loading={isBusy('approved')}
              onClick={() => decide.mutate('approved')}
            >
              Approve
            </Button>
          </>
        )}
      </footer>
    </article>
  );
}
