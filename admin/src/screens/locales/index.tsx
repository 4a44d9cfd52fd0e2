import type { Locale } from '#api';
import { Modal, Switch, TextInput, UnstyledButton } from '@mantine/core';
import { useForm } from '@mantine/form';
import { useState, type ReactNode } from 'react';
import { useAdmin } from '../../api/admin.ts';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { Reloadable, useSave } from '../../api/save.tsx';
import { Form } from '../../ui/form.tsx';
import { Tag } from '../../ui/labels.tsx';
import { AddButton, confirmed, List, type Column, type RowAction } from '../../ui/list.tsx';
import { Page } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';

/** "pt_br" becomes "pt-BR". Text that is not a language tag is left for the server to refuse. */
function parseLocale(typed: string): { code: string; name: string } {
  try {
    const [code = ''] = Intl.getCanonicalLocales(typed.trim().replaceAll('_', '-'));
    return { code, name: `${new Intl.DisplayNames('en', { type: 'language' }).of(code)} (${code})` };
  } catch {
    return { code: typed, name: typed };
  }
}

function LocaleForm({ locale, onClose }: { locale: Partial<Locale>; onClose: () => void }): ReactNode {
  const form = useForm({
    initialValues: { code: locale.code ?? '', name: locale.name ?? '', isDefault: locale.isDefault ?? false },
  });
  const { code, name: usualName } = parseLocale(form.values.code);
  const body = { ...form.values, code, name: form.values.name || usualName };
  const save = useSave<object>(
    locale,
    (options) =>
      locale.id ? api.put('/locales/:id', { ...body, id: locale.id }, options) : api.post('/locales', body),
    { done: 'Locale saved', onSuccess: onClose },
  );
  return (
    <Modal opened onClose={onClose} title={locale.id ? `Edit ${locale.code}` : 'New locale'}>
      <Form action={save} onSubmit={save.submit} verb="Save locale">
        {!locale.id && (
          <TextInput
            label="Code"
            description="Such as fr or pt-BR. It cannot be changed later."
            required
            data-autofocus
            {...form.getInputProps('code')}
          />
        )}
        <TextInput label="Name" placeholder={usualName} {...form.getInputProps('name')} />
        {locale.isDefault === false && (
          <Switch
            label="Make it the default"
            description="Every request that names no locale then gets this one."
            {...form.getInputProps('isDefault', { type: 'checkbox' })}
          />
        )}
      </Form>
    </Modal>
  );
}

export default function Locales(): ReactNode {
  const { can } = useAdmin();
  const locales = useApi('/locales');
  const [editing, setEditing] = useState<Partial<Locale>>();
  const remove = useAction((id: number) => api.delete('/locales/:id', { id }), { done: 'Locale deleted' });
  const columns: Column<Locale>[] = [
    {
      title: 'Name',
      cell: (locale) => (
        <>
          <UnstyledButton
            className="row-link"
            mr="xs"
            disabled={!can('plugin::i18n.locale.update')}
            onClick={() => setEditing(locale)}
          >
            {locale.name || locale.code}
          </UnstyledButton>
          {locale.isDefault && <Tag tone="good">Default</Tag>}
        </>
      ),
    },
    { title: 'Code', cell: ({ code }) => <span className="mono">{code}</span> },
  ];
  const actions = ({ id, code, isDefault }: Locale): (RowAction | false)[] => [
    can('plugin::i18n.locale.delete') &&
      !isDefault &&
      confirmed({
        title: `Delete ${code}?`,
        message: 'Only a locale without documents can be deleted.',
        verb: 'Delete',
        onConfirm: () => remove.mutate(id),
      }),
  ];
  return (
    <Page
      title="Locales"
      description="The languages that localized types can be written in."
      actions={can('plugin::i18n.locale.create') && <AddButton onClick={() => setEditing({})}>New locale</AddButton>}
    >
      <div className="card">
        <Loaded query={locales}>
          {(items) => (
            <List label="Locales" items={items} columns={columns} menu={{ nameOf: ({ code }) => code, actions }} />
          )}
        </Loaded>
      </div>
      {editing && (
        <Reloadable>
          <LocaleForm
            locale={locales.data?.find(({ id }) => id === editing.id) ?? editing}
            onClose={() => setEditing(undefined)}
          />
        </Reloadable>
      )}
    </Page>
  );
}
