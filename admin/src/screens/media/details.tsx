import type { Asset } from '#api';
import { Anchor, Button, Drawer, Stack, Textarea, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useState, type ReactNode } from 'react';
import { useAdmin } from '../../api/admin.ts';
import { api } from '../../api/client.ts';
import { useAction } from '../../api/queries.ts';
import { useErase } from '../../ui/erase.tsx';
import { Facts } from '../../ui/facts.tsx';
import { Form } from '../../ui/form.tsx';
import { ErrorNotice, Notice, Time } from '../../ui/labels.tsx';
import { FolderSelect } from './folders.tsx';
import classes from './media.module.css';
import { describe, familyOf, sourceOf, Thumbnail } from './thumbnail.tsx';
import { ChooseFiles, MEDIA_ACTIONS } from './upload.tsx';

function Preview({ asset }: { asset: Asset }): ReactNode {
  const played = { controls: true, preload: 'metadata', src: sourceOf(asset) };
  if (familyOf(asset) === 'video') return <video {...played} />;
  return familyOf(asset) === 'audio' ? <audio {...played} /> : <Thumbnail asset={asset} format="medium" />;
}

interface DetailsProps {
  opened: Asset;
  onClose: () => void;
  onDelete: () => void;
}

export function Details({ opened, onClose, onDelete }: DetailsProps): ReactNode {
  const [asset, setAsset] = useState(opened);
  const disabled = !useAdmin().can(MEDIA_ACTIONS.update);
  const form = useForm({
    initialValues: {
      name: opened.name,
      alternativeText: opened.alternativeText ?? '',
      caption: opened.caption ?? '',
      folder: opened.folder?.id ?? null,
    },
  });
  const changed = (): object => Object.fromEntries(Object.entries(form.values).filter(([name]) => form.isDirty(name)));
  const save = useAction(() => api.put('/media/:id', { ...changed(), id: asset.id }), {
    done: 'Details saved',
    showsError: true,
    onSuccess: onClose,
  });
  const replace = useAction(([file]: File[]) => api.post('/media/:id/replace', { id: asset.id }, { file }), {
    showsError: true,
    onSuccess(replaced) {
      setAsset(replaced);
      if (form.isDirty('name')) return;
      form.setInitialValues({ ...form.getInitialValues(), name: replaced.name });
      form.setFieldValue('name', replaced.name);
    },
  });
  const target = { uid: 'plugin::upload.file', documentId: asset.documentId };
  const usesOf = { uid: target.uid, documentIds: [asset.documentId] };
  const erase = useErase(onClose)({ kind: 'file', name: asset.name, target, usesOf });
  const fields = (
    <>
      <TextInput label="Name" required disabled={disabled} {...form.getInputProps('name')} />
      <Textarea
        label="Alternative text"
        description="Says what the image shows, for those who cannot see it."
        autosize
        disabled={disabled}
        {...form.getInputProps('alternativeText')}
      />
      <Textarea label="Caption" autosize disabled={disabled} {...form.getInputProps('caption')} />
      <FolderSelect
        label="Folder"
        disabled={disabled}
        value={form.values.folder}
        onChange={(folder) => form.setFieldValue('folder', folder)}
      />
    </>
  );
  const beside = (
    <>
      <ChooseFiles onFiles={replace.mutate}>
        {(props) => (
          <Button {...props} variant="default" loading={replace.isPending}>
            Replace file
          </Button>
        )}
      </ChooseFiles>
      <Button variant="default" c="var(--bad)" ml="auto" onClick={onDelete}>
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
  return (
    <Drawer opened onClose={onClose} title={asset.name} size="30rem">
      <Stack>
        <div className={`card ${classes.preview}`}>
          <Preview asset={asset} />
        </div>
        {replace.isSuccess && <Notice tone="good">File replaced</Notice>}
        <ErrorNotice error={replace.error} />
        <Facts facts={{ File: describe(asset), Uploaded: <Time at={asset.createdAt} />, Address: address }} />
        {disabled ? (
          fields
        ) : (
          <Form action={save} onSubmit={save.mutate} verb="Save" beside={beside}>
            {fields}
          </Form>
        )}
      </Stack>
    </Drawer>
  );
}
