import type { DocumentChange, VersionChange } from '#api';
import { Anchor, Box, Group, Stack, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { sameValue } from '../../../packages/content/compare/difference.ts';
import { CHANGE_WORDS } from './change-words.ts';
import { Difference } from './difference.tsx';
import { documentAddress } from './document-address.ts';
import { Subtext } from './facts.tsx';
import { Tag, type Tone } from './labels.tsx';

const TONES: Record<string, Tone> = { create: 'good', publish: 'good', delete: 'bad', unpublish: 'warn', erase: 'bad' };

/** A change that has not been made yet is not spoken of in the past tense. */
const PROPOSED_WORDS: Record<string, string> = {
  create: 'New',
  update: 'Edit',
  delete: 'Delete',
  publish: 'Publish',
  unpublish: 'Unpublish',
};

interface DocumentProps {
  document: DocumentChange;
  /** The changes are still to be made, by this change set. */
  changeSet?: number;
  actions?: ReactNode;
  /** This is shown between the title and the changes. */
  notices?: ReactNode;
  children?: ReactNode;
}

interface VersionProps {
  version: VersionChange;
  document: DocumentChange;
  isProposed: boolean;
}

function Version({ version, document, isProposed }: VersionProps): ReactNode {
  const { action, locale, status, title, author, fields } = version;
  const difference = <Difference fields={fields} />;
  const draft = document.versions.find(
    (other) => other !== version && other.locale === locale && other.status === 'draft',
  );
  const repeatsDraft = draft !== undefined && sameValue(draft.fields, fields);
  const isRemoval = action === 'delete' || action === 'unpublish';
  const facts = [
    locale,
    status === 'draft' ? !isRemoval && 'draft' : !isProposed && 'live',
    repeatsDraft && 'same as the draft',
    ![document.title, document.documentId].includes(title!) && title,
    author && `by ${author}`,
  ];
  return (
    <Stack gap={8}>
      <Group gap={8}>
        <Tag tone={TONES[action]}>{(isProposed ? PROPOSED_WORDS : CHANGE_WORDS)[action] ?? action}</Tag>
        <Subtext>{facts.filter(Boolean).join(' · ')}</Subtext>
      </Group>
      {!repeatsDraft && isRemoval && (
        <details>
          <summary>Its content</summary>
          {difference}
        </details>
      )}
      {!repeatsDraft && !isRemoval && difference}
    </Stack>
  );
}

/** Shows all that changed in one document, in each of its locales. */
export function DocumentChanges({ document, changeSet, actions, notices, children }: DocumentProps): ReactNode {
  const { typeName, versions } = document;
  const title = document.title === document.documentId ? 'Untitled' : document.title;
  const kept = versions.find(({ action }) => action !== 'delete');
  const to = kept && documentAddress({ ...document, locale: kept.locale, changeSet });
  return (
    <Stack component="article" className="card" p="md" gap="sm" aria-label={title}>
      <Group justify="space-between" align="flex-start" gap="xs">
        <Box miw={0} flex="1 1 12rem">
          <Title order={3} fz="md" style={{ overflowWrap: 'anywhere' }}>
            {to ? (
              <Anchor inherit c="inherit" component={Link} to={to}>
                {title}
              </Anchor>
            ) : (
              title
            )}
          </Title>
          <Subtext>{typeName}</Subtext>
        </Box>
        {actions}
      </Group>
      {notices}
      {versions.map((version) => (
        <Version
          key={`${version.locale} ${version.status}`}
          {...{ version, document }}
          isProposed={changeSet !== undefined}
        />
      ))}
      {children}
    </Stack>
  );
}
