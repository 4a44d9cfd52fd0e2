import type { Asset, Locale } from '#api';
import { Button, Group, Text, Textarea, TextInput } from '@mantine/core';
import { Fragment, type ChangeEvent, type ReactNode } from 'react';
import { useAdmin } from '../../api/admin.ts';
import { useApi } from '../../api/queries.ts';
import { Notice } from '../../ui/labels.tsx';
import { FolderSelect, ROOT_NAME, useFolders } from './folders.tsx';
import { canFrame, FocalPointInputs } from './framing.tsx';
import { familyOf } from './thumbnail.tsx';
import { valuesOf, type Edits, type FieldName } from './use-edits.ts';

/** Lists the locales in which alternative text is a translation. */
export function useOtherLocales(): Locale[] {
  const { data = [] } = useApi('/locales', {}, { enabled: useAdmin().can('plugin::i18n.locale.read') });
  return data.filter(({ isDefault }) => !isDefault);
}

interface FieldsProps {
  asset: Asset;
  edits: Edits;
  disabled: boolean;
}

function Conflict({ asset, edits, name }: FieldsProps & { name: FieldName }): ReactNode {
  const folders = useFolders();
  if (!edits.conflictsWith(asset).includes(name)) return null;
  const saved = valuesOf(asset);
  const theirs =
    name === 'folder'
      ? (folders.find(({ id }) => id === saved.folder)?.name ?? ROOT_NAME)
      : name === 'focalPoint'
        ? `${saved.focalPoint.x}%, ${saved.focalPoint.y}%`
        : saved[name];
  return (
    <Notice tone="bad">
      Someone else has saved this meanwhile:
      <Text size="sm" fw={600} my={4} style={{ overflowWrap: 'anywhere' }}>
        {theirs || '(empty)'}
      </Text>
      <Group gap="xs">
        <Button size="xs" variant="default" onClick={() => edits.resolve(name, 'mine')}>
          Keep mine
        </Button>
        <Button size="xs" variant="default" onClick={() => edits.resolve(name, 'theirs')}>
          Use theirs
        </Button>
      </Group>
    </Notice>
  );
}

export function Fields(props: FieldsProps): ReactNode {
  const { asset, edits, disabled } = props;
  const { values, set } = edits;
  const locales = useOtherLocales();
  const text = (name: Exclude<FieldName, 'folder' | 'focalPoint'>): object => ({
    disabled,
    value: values[name] ?? '',
    onChange: ({ target }: ChangeEvent<HTMLInputElement>) => set(name, target.value),
  });
  const translations = (familyOf(asset) === 'image' ? locales : []).map(({ code, name }): [FieldName, ReactNode] => [
    `text:${code}`,
    <Textarea key={code} label={`Alternative text in ${name}`} lang={code} autosize {...text(`text:${code}`)} />,
  ]);
  const inputs = {
    name: <TextInput label="Name" required {...text('name')} />,
    alternativeText: (
      <Textarea
        label="Alternative text"
        description={`Says what the image shows, for those who cannot see it.${translations.length > 0 ? ' A locale without its own text uses this.' : ''}`}
        autosize
        {...text('alternativeText')}
      />
    ),
    ...Object.fromEntries(translations),
    caption: <Textarea label="Caption" autosize {...text('caption')} />,
    focalPoint: canFrame(asset) && (
      <FocalPointInputs value={values.focalPoint} onChange={disabled ? undefined : (to) => set('focalPoint', to)} />
    ),
    folder: (
      <FolderSelect label="Folder" disabled={disabled} value={values.folder} onChange={(to) => set('folder', to)} />
    ),
  };
  return Object.entries(inputs).map(([name, input]) => (
    <Fragment key={name}>
      {input}
      <Conflict {...props} name={name as FieldName} />
    </Fragment>
  ));
}
