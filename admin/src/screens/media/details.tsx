import type { Asset } from '#api';
import { Anchor, Button, Drawer, Group, Stack, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { useAdmin } from '../../api/admin.ts';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { confirm } from '../../ui/confirm.tsx';
import { useErase } from '../../ui/erase.tsx';
import { Facts } from '../../ui/facts.tsx';
import { Form } from '../../ui/form.tsx';
import { ErrorNotice, Notice, Time } from '../../ui/labels.tsx';
import { UsedByList } from '../../ui/uses.tsx';
import { Fields } from './fields.tsx';
import { canFrame, Crop, FocalPointPicture } from './framing.tsx';
import classes from './media.module.css';
import { describe, familyOf, sourceOf, Thumbnail } from './thumbnail.tsx';
import { ChooseFiles, MEDIA_ACTIONS } from './upload.tsx';
import { useEdits } from './use-edits.ts';

const FILE = 'plugin::upload.file';

function Preview({ asset }: { asset: Asset }): ReactNode {
  const played = { controls: true, preload: 'metadata', src: sourceOf(asset) };
  const family = familyOf(asset);
  return (
    <div className={`card ${classes.preview}`}>
      {family === 'video' && <video {...played} />}
      {family === 'audio' && <audio {...played} />}
      {family !== 'video' && family !== 'audio' && <Thumbnail asset={asset} format="medium" />}
    </div>
  );
}

function Uses({ asset }: { asset: Asset }): ReactNode {
  const question = { uid: FILE, documentIds: [asset.documentId] };
  const { data, error } = useQuery({ queryKey: ['/uses', question], queryFn: () => api.post('/uses', question) });
  if (!data) return <ErrorNotice error={error} />;
  if (data.documents.length > 0) return <UsedByList usedBy={data} />;
  return (
    <Text size="sm" c="dimmed">
      No document that you may read uses this file.
    </Text>
  );
}

interface DetailsProps {
  onClose: () => void;
  onDelete: (asset: Asset) => void;
}

interface OpenFileProps extends DetailsProps {
  asset: Asset;
  reload: () => Promise<Asset>;
}

function OpenFile({ asset, reload, onClose, onDelete }: OpenFileProps): ReactNode {
  const { id, documentId } = asset;
  const disabled = !useAdmin().can(MEDIA_ACTIONS.update);
  const edits = useEdits(asset);
  const [step, setStep] = useState<'cropping' | 'Image cropped' | 'File replaced'>();
  function discard(): void {
    edits.clear();
    onClose();
  }
  const save = useAction(
    async () => {
      const current = await reload();
      if (edits.conflictsWith(current).length > 0)
        throw new Error('Nothing was saved. Choose which value to keep above, and save again.');
      await api.put('/media/:id', { ...edits.changes, id, updatedAt: current.updatedAt as string });
    },
    { done: 'Details saved', showsError: true, onSuccess: discard },
  );
  const replace = useAction(([file]: File[]) => api.post('/media/:id/replace', { id }, { file }), {
    showsError: true,
    onSuccess: () => setStep('File replaced'),
  });
  const usesOf = { uid: FILE, documentIds: [documentId] };
  const erase = useErase(discard)({ kind: 'file', name: asset.name, target: { uid: FILE, documentId }, usesOf });
  const askToClose = (): void =>
    confirm({
      title: 'Close without saving?',
      message: 'Your changes to this file will be lost.',
      verb: 'Discard',
      onConfirm: discard,
    });

  const changeBytes = !disabled && (
    <Group gap="xs">
      <ChooseFiles onFiles={replace.mutate}>
        {(props) => (
          <Button {...props} size="xs" variant="default" loading={replace.isPending}>
            Replace file
          </Button>
        )}
      </ChooseFiles>
      {canFrame(asset) && (
        <Button size="xs" variant="default" autoFocus={step === 'Image cropped'} onClick={() => setStep('cropping')}>
          Crop
        </Button>
      )}
    </Group>
  );
  const beside = (
    <>
      <Button variant="default" c="var(--bad)" ml="auto" onClick={() => onDelete(asset)}>
        Delete
      </Button>
      {erase && (
        <Button variant="default" c="var(--bad)" onClick={erase.run}>
          {erase.label}
        </Button>
      )}
    </>
  );
  const address = (
    <Anchor href={asset.url} target="_blank" rel="noreferrer" size="sm" style={{ overflowWrap: 'anywhere' }}>
      {asset.url?.split('?')[0]}
    </Anchor>
  );
  const fields = <Fields {...{ asset, edits, disabled }} />;
  const closesAtOnce = !edits.isDirty && step !== 'cropping';
  return (
    <Drawer
      opened
      onClose={edits.isDirty ? askToClose : onClose}
      closeOnClickOutside={closesAtOnce}
      closeOnEscape={closesAtOnce}
      title={asset.name}
      size="30rem"
    >
      {step === 'cropping' ? (
        <Crop asset={asset} onDone={(isCropped) => setStep(isCropped ? 'Image cropped' : undefined)} />
      ) : (
        <Stack>
          {canFrame(asset) ? (
            <FocalPointPicture
              asset={asset}
              value={edits.values.focalPoint}
              onChange={disabled ? undefined : (point) => edits.set('focalPoint', point)}
            />
          ) : (
            <Preview asset={asset} />
          )}
          {changeBytes}
          {step && !replace.error && <Notice tone="good">{step}</Notice>}
          <ErrorNotice error={replace.error} />
          <Facts facts={{ File: describe(asset), Uploaded: <Time at={asset.createdAt} />, Address: address }} />
          {disabled ? (
            fields
          ) : (
            <Form action={save} onSubmit={save.mutate} verb="Save" beside={beside}>
              {fields}
              {edits.isDirty && <Notice>You have unsaved changes.</Notice>}
            </Form>
          )}
          <Uses asset={asset} />
        </Stack>
      )}
    </Drawer>
  );
}

/** Shows the file that the address names. */
export function Details({ id, ...props }: DetailsProps & { id: number }): ReactNode {
  const { data: asset, error, refetch } = useApi('/media/:id', { id }, { gcTime: 0 });
  const reload = async (): Promise<Asset> => (await refetch({ throwOnError: true })).data!;
  if (asset) return <OpenFile {...props} asset={asset} reload={reload} />;
  return (
    error && (
      <Drawer opened onClose={props.onClose} title="File" size="30rem">
        <ErrorNotice error={error} />
      </Drawer>
    )
  );
}
