import type { ConflictSide, SetDocument, ShownConflict } from '#api';
import { Button, Group, Stack, Text, Textarea } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { Difference } from '../../ui/difference.tsx';
import { Form } from '../../ui/form.tsx';
import { ErrorNotice } from '../../ui/labels.tsx';
import { labelOf } from '../content/naming.tsx';
import classes from './change-sets.module.css';
import type { Reviewing } from './states.tsx';

type Choice = { take: 'mine' | 'theirs' } | { value: string };

const Side = ({ title, side, children }: { title: string; side: ConflictSide; children: ReactNode }): ReactNode => (
  <Stack gap={8} role="group" aria-label={title}>
    <Text size="sm" fw={600}>
      {title}
    </Text>
    {side.isRemoved ? <Text size="sm">It is removed.</Text> : <Difference fields={side.fields} />}
    <Group mt="auto">{children}</Group>
  </Stack>
);

interface ConflictProps {
  reviewing: Reviewing;
  document: SetDocument;
  conflict: ShownConflict;
}

/** Shows what the set and the site each made of one value, side by side, and lets the reviewer choose. */
export function Conflict({
  reviewing: { set, seen, onChanged },
  document: { uid, documentId },
  conflict,
}: ConflictProps): ReactNode {
  const { locale, status, path, name, inSet, onSite } = conflict;
  const [text, setText] = useState<string>();
  const resolve = useAction(
    (choice: Choice) =>
      api.post('/change-sets/:id/resolve', { id: set.id, seen, uid, documentId, locale, status, path, ...choice }),
    { done: 'Conflict resolved', onSuccess: onChanged, showsError: true },
  );
  const keep = (take: 'mine' | 'theirs', label: string): ReactNode =>
    set.can.change && (
      <Button variant="default" size="xs" disabled={resolve.isPending} onClick={() => resolve.mutate({ take })}>
        {label}
      </Button>
    );
  const title = `Conflict${name && ` in ${labelOf(name)}`}${locale ? ` (${locale})` : ''}`;
  return (
    <section className={classes.conflict} aria-label={title}>
      <header>
        <b>{title}</b>. The set and the site have both changed {name ? 'this' : 'this document'}.
      </header>
      <div className={classes.sides}>
        <Side title="In this set" side={inSet}>
          {keep('mine', 'Keep the set’s')}
        </Side>
        <Side title="On the site now" side={onSite}>
          {keep('theirs', 'Keep the site’s')}
        </Side>
      </div>
      <footer>
        {text === undefined ? (
          <>
            <ErrorNotice error={resolve.error} />
            {set.can.change && conflict.text !== undefined && (
              <Button variant="subtle" color="gray" size="compact-sm" onClick={() => setText(conflict.text)}>
                Write something else
              </Button>
            )}
          </>
        ) : (
          <Form action={resolve} onSubmit={() => resolve.mutate({ value: text })} verb="Use this text">
            <Textarea
              label={labelOf(name)}
              autoFocus
              autosize
              maxRows={16}
              value={text}
              onChange={({ target }) => setText(target.value)}
            />
          </Form>
        )}
      </footer>
    </section>
  );
}
