import type { DocumentName, UndoEffect, UndoReport } from '#api';
import { Button, Group, ScrollArea, Stack, Table, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useId, useState, type ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { Subtext } from '../../ui/facts.tsx';
import { counted } from '../../ui/format.ts';
import { ErrorNotice, Notice, Tag } from '../../ui/labels.tsx';
import { Loaded } from '../../ui/states.tsx';

type Scope = { entryId: number } | { tokenId: number; since: string };

const EFFECTS: Record<UndoEffect['effect'], string> = {
  remove: 'Delete',
  'bring-back': 'Bring back',
  revert: 'Set back',
  unpublish: 'Unpublish',
  republish: 'Restore the live version',
};

const Row = ({ document, children }: { document: DocumentName; children: ReactNode }): ReactNode => (
  <Table.Tr>
    <Table.Td style={{ overflowWrap: 'anywhere' }} w="50%">
      {document.title}
      <Subtext>{document.typeName}</Subtext>
    </Table.Td>
    <Table.Td ta="end">{children}</Table.Td>
  </Table.Tr>
);

function Report({ report: { undone, skipped, unchanged, hidden } }: { report: UndoReport }): ReactNode {
  return (
    <>
      {undone.length + skipped.length > 0 && (
        <ScrollArea.Autosize
          className="card"
          mah="22rem"
          type="auto"
          viewportProps={{ tabIndex: 0, role: 'group', 'aria-label': 'Documents' }}
        >
          <Table verticalSpacing={8}>
            <Table.Tbody>
              {skipped.map((document) => (
                <Row key={document.documentId} document={document}>
                  <Tag tone="warn">Skipped</Tag>
                  <Subtext>{document.reason}</Subtext>
                </Row>
              ))}
              {undone.map((document) => (
                <Row key={document.documentId} document={document}>
                  <Group gap={4} justify="flex-end">
                    {document.effects.map(({ effect, locale }) => (
                      <Tag key={effect + locale} tone={effect === 'remove' ? 'bad' : 'good'}>
                        {EFFECTS[effect]} {locale && `(${locale})`}
                      </Tag>
                    ))}
                  </Group>
                </Row>
              ))}
            </Table.Tbody>
          </Table>
        </ScrollArea.Autosize>
      )}
      {unchanged > 0 && <Subtext>Already as before: {counted(unchanged, 'document')}.</Subtext>}
      {hidden > 0 && <Subtext>Left alone, since you may not read them: {counted(hidden, 'document')}.</Subtext>}
    </>
  );
}

interface BatchProps {
  scope: Scope & { before?: number };
  onNext: (before: number) => void;
  onClose: () => void;
}

function Batch({ scope, onNext, onClose }: BatchProps): ReactNode {
  const preview = useQuery({
    queryKey: ['undo', useId()],
    queryFn: () => api.post('/undo/preview', scope),
    // The preview must not change while the admin decides.
    staleTime: 'static',
    gcTime: 0,
  });
  const undo = useAction((upTo: number) => api.post('/undo', { ...scope, upTo }), { showsError: true });
  return (
    <Loaded query={preview}>
      {(planned) => {
        const report = undo.data ?? planned;
        const documents = counted(report.undone.length, 'document');
        const skipped = report.skipped.length > 0 ? `, and ${report.skipped.length} skipped` : '';
        const canUndo = !undo.data && report.undone.length > 0;
        return (
          <Stack gap="sm" role="status">
            {undo.data?.undone.length === 0 ? (
              <Notice tone="warn">Nothing was undone. The documents have changed since the preview.</Notice>
            ) : undo.data ? (
              <Notice tone="good">{`Undone in ${documents}${skipped}. This undo is in the log, and can be undone too.`}</Notice>
            ) : (
              <Text size="sm" fw={550}>
                {canUndo ? `Preview: ${documents} to undo${skipped}` : 'There is nothing that can be undone.'}
              </Text>
            )}
            <Report report={report} />
            <ErrorNotice error={undo.error} />
            <Group gap="xs">
              {canUndo && (
                <Button loading={undo.isPending} onClick={() => undo.mutate(planned.upTo)}>
                  Undo {documents}
                </Button>
              )}
              {planned.next !== undefined && !canUndo && (
                <Button onClick={() => onNext(planned.next!)}>Preview the next batch</Button>
              )}
              <Button variant="default" onClick={onClose}>
                {canUndo ? 'Cancel' : 'Done'}
              </Button>
              {planned.next !== undefined && <Subtext>More documents follow in another batch.</Subtext>}
            </Group>
          </Stack>
        );
      }}
    </Loaded>
  );
}

export function UndoPreview({ scope, onClose }: { scope: Scope; onClose: () => void }): ReactNode {
  const [before, setBefore] = useState<number>();
  return <Batch key={before} scope={{ ...scope, before }} onNext={setBefore} onClose={onClose} />;
}
