import type { Input, Issued, Token } from '#api';
import { Group, Radio, Select, SimpleGrid, Text, TextInput } from '@mantine/core';
import { useForm } from '@mantine/form';
import { KeyRound } from 'lucide-react';
import type { ComponentType, ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import { api } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { Reloadable, useSave } from '../../api/save.tsx';
import { Subtext } from '../../ui/facts.tsx';
import { Form } from '../../ui/form.tsx';
import { Page, Section } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import type { TokenKind } from './kinds.ts';
import classes from './tokens.module.css';

const DAY_MS = 86_400_000;
const LIFESPANS = [
  ...[1, 7, 30, 90, 365].map((days) => ({ value: String(days), label: days === 1 ? 'In a day' : `In ${days} days` })),
  { value: '0', label: 'Never' },
];

export interface Editing<Edited extends Token = Token> {
  kind: TokenKind;
  /** This is undefined for a new token. */
  token: Edited | undefined;
  onIssued: (token: Issued) => void;
}

/** Edits what both kinds of token share, and saves. `rights` holds what the child fields have chosen. */
export function TokenForm({
  kind,
  token,
  onIssued,
  rights,
  children,
}: Editing & { rights: Partial<Input<'/tokens', 'POST'>>; children: ReactNode }): ReactNode {
  const navigate = useNavigate();
  const form = useForm({
    initialValues: { name: token?.name ?? '', description: token?.description ?? '', days: '90' },
  });
  async function send(options: object): Promise<undefined> {
    const { days, ...details } = form.values;
    if (token) await api.put(`${kind.api}/:id`, { id: token.id, ...details, ...rights }, options);
    else onIssued(await api.post(kind.api, { ...details, ...rights, lifespan: Number(days) * DAY_MS || null }));
  }
  const save = useSave(token, send, { done: token && 'Token saved', onSuccess: () => navigate(kind.page) });
  return (
    <Form action={save} onSubmit={save.submit} verb={token ? 'Save token' : 'Create token'}>
      <Section title="Details">
        <Group align="flex-start">
          <TextInput label="Name" flex="2 1 10rem" required {...form.getInputProps('name')} />
          <TextInput
            label="Note"
            placeholder="What it is for"
            flex="3 1 12rem"
            {...form.getInputProps('description')}
          />
          {!token && (
            <Select
              label="Expires"
              flex="1 1 8.5rem"
              data={LIFESPANS}
              allowDeselect={false}
              {...form.getInputProps('days')}
            />
          )}
        </Group>
      </Section>
      {children}
    </Form>
  );
}

interface PresetsProps {
  presets: Record<string, { label: string; summary: string }>;
  value: string | undefined;
  onChange: (name: string) => void;
  stacked?: boolean;
}

export const Presets = ({ presets, value, onChange, stacked }: PresetsProps): ReactNode => (
  <Radio.Group label="Preset" labelProps={{ display: 'none' }} value={value ?? null} onChange={onChange}>
    <SimpleGrid cols={{ base: 1, xs: stacked ? 1 : Object.keys(presets).length % 2 ? 3 : 2 }} spacing="xs">
      {Object.entries(presets).map(([name, { label, summary }]) => (
        <Radio.Card key={name} value={name} className={classes.preset}>
          <Group gap={8}>
            <Radio.Indicator size="xs" />
            <Text size="sm" fw={600}>
              {label}
            </Text>
          </Group>
          <Subtext>{summary}</Subtext>
        </Radio.Card>
      ))}
    </SimpleGrid>
  </Radio.Group>
);

export function TokenPage<Edited extends Token>({
  form: Fields,
  ...editing
}: Omit<Editing, 'token'> & { form: ComponentType<Editing<Edited>> }): ReactNode {
  const { id } = useParams();
  const tokens = useApi(editing.kind.api);
  return (
    <Loaded query={tokens}>
      {(all) => {
        const token = all.find((each): each is Edited => String(each.id) === id);
        if (!token && id !== 'new') return <Empty icon={KeyRound} title="There is no such token" />;
        return (
          <Page
            title={token?.name ?? 'New token'}
            description={editing.kind.purpose}
            back={{ to: editing.kind.page, label: 'Tokens' }}
          >
            <Reloadable key={id}>
              <Fields {...editing} token={token} />
            </Reloadable>
          </Page>
        );
      }}
    </Loaded>
  );
}
