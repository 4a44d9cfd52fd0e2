import type { ChangeSet } from '#api';
import { Anchor, Button, Stack, Text, Textarea, Title } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { Subtext } from '../../ui/facts.tsx';
import { Form } from '../../ui/form.tsx';
import { Time } from '../../ui/labels.tsx';
import classes from './change-sets.module.css';

/** With `hasLinks`, a comment on a document leads to that document. */
export const Comments = ({ comments, hasLinks }: { comments: ChangeSet['comments']; hasLinks?: boolean }): ReactNode =>
  comments.length > 0 && (
    <ul className={classes.comments} aria-label="Comments">
      {comments.map(({ id, author, createdAt, text, error, documentId }) => (
        <li key={id}>
          <Subtext>
            <b>{author}</b>, <Time at={createdAt} />
            {hasLinks && documentId && (
              <>
                {', '}
                <Anchor
                  inherit
                  underline="always"
                  component={Link}
                  to={`?documentId=${encodeURIComponent(documentId)}`}
                >
                  on a document
                </Anchor>
              </>
            )}
          </Subtext>
          <div className={classes.words} dir="auto">
            {text} {error}
          </div>
        </li>
      ))}
    </ul>
  );

interface CommentFormProps {
  set: ChangeSet;
  documentId?: string;
  onDone?: () => void;
}

export function CommentForm({ set, documentId, onDone }: CommentFormProps): ReactNode {
  const [text, setText] = useState('');
  const comment = useAction(() => api.post('/change-sets/:id/comments', { id: set.id, text, documentId }), {
    showsError: true,
    onSuccess() {
      // What was typed while the comment was being sent stays.
      setText((now) => (now.startsWith(text) ? now.slice(text.length) : now));
      onDone?.();
    },
  });
  const label = documentId ? 'Comment on this document' : 'Comment on the set';
  const cancel = onDone && (
    <Button variant="default" onClick={onDone}>
      Cancel
    </Button>
  );
  return (
    <Form action={comment} onSubmit={comment.mutate} verb="Add comment" beside={cancel}>
      <Textarea
        aria-label={label}
        placeholder={label}
        required
        autosize
        minRows={2}
        autoFocus={documentId !== undefined}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
    </Form>
  );
}

export const Discussion = ({ set }: { set: ChangeSet }): ReactNode => (
  <Stack component="section" className={`card ${classes.discussion}`} p="md" gap="sm" aria-label="Discussion">
    <Title order={2}>Discussion</Title>
    {set.comments.length === 0 && (
      <Text size="sm" c="dimmed">
        An agent that works on this set can read your comments.
      </Text>
    )}
    <Comments comments={set.comments} hasLinks />
    <CommentForm set={set} />
  </Stack>
);
