import type { Capability } from '#api';
import { Drawer, Group, SegmentedControl, Stack, Text, TextInput, UnstyledButton } from '@mantine/core';
import { Search, SearchX } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useApi } from '../../api/queries.ts';
import { Subtext, Facts } from '../../ui/facts.tsx';
import { Notice, Tag } from '../../ui/labels.tsx';
import { List, type Column } from '../../ui/list.tsx';
import { Page } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { plainly } from '../../ui/wording.ts';
import { Playground } from './playground.tsx';

type Listed = Capability & { id: string };

const TYPES = { tool: 'Tools', prompt: 'Prompts', resource: 'Resources' };
const KINDS: Record<string, string> = { read: 'Reads', write: 'Writes', publish: 'Publishes' };
const APPROVALS: Record<string, string> = { admin: 'Needs approval', confirm: 'Needs confirming' };

const titleOf = ({ name, action }: Capability): string => (action ? `${name} (${action})` : name);

function spellNeeds({ permissions, needs }: Capability): string {
  const each = permissions.map(({ action, subject, displayName }) => {
    // The panel's own wording of a permission also names its area, which a display name such as "Read" does not.
    const isWorded = plainly(action).startsWith('“');
    return (displayName && !isWorded ? `“${displayName}”` : action) + (subject ? ` on ${subject}` : '');
  });
  return plainly(each.join(needs === 'any' ? ' or ' : ' and ') || 'Any token');
}

const Effects = ({ capability: { kind, approval, disabled } }: { capability: Capability }): ReactNode => (
  <Group gap={4}>
    <Tag tone={kind === 'read' ? 'plain' : 'warn'}>{KINDS[kind] ?? kind}</Tag>
    {approval && <Tag tone="good">{APPROVALS[approval]}</Tag>}
    {disabled && <Tag tone="bad">Off</Tag>}
  </Group>
);

const Details = ({ capability }: { capability: Capability }): ReactNode => (
  <Stack gap="lg">
    <Text size="sm" style={{ whiteSpace: 'pre-line', overflowWrap: 'anywhere' }}>
      {capability.description}
    </Text>
    <Facts
      facts={{
        Effect: <Effects capability={capability} />,
        Owner: capability.owner,
        Scope: `${capability.domain}:${capability.kind === 'read' ? 'read' : 'write'}`,
        Needs: spellNeeds(capability),
        URI: capability.uri,
      }}
    />
    {capability.disabled && <Notice tone="warn">{capability.disabled}</Notice>}
    {capability.type === 'tool' && <Playground name={capability.name} action={capability.action} />}
  </Stack>
);

export default function Tools(): ReactNode {
  const capabilities = useApi('/tools');
  const [type, setType] = useState('tool');
  const [text, setText] = useState('');
  const [chosen, setChosen] = useState<Listed>();
  const columns: Column<Listed>[] = [
    {
      title: 'Name',
      width: '44%',
      cell: (capability) => (
        <>
          <UnstyledButton className="row-link mono" onClick={() => setChosen(capability)}>
            {titleOf(capability)}
          </UnstyledButton>
          <Text size="xs" c="dimmed" lineClamp={1} style={{ overflowWrap: 'anywhere' }}>
            {capability.description}
          </Text>
        </>
      ),
    },
    { title: 'Owner', minor: true, width: '10rem', cell: ({ owner }) => owner },
    {
      title: 'Needs',
      minor: true,
      cell: (capability) => (
        <Subtext>
          {capability.permissions.length > 2
            ? `${capability.needs === 'any' ? 'One' : 'All'} of ${capability.permissions.length} permissions`
            : spellNeeds(capability)}
        </Subtext>
      ),
    },
    { title: 'Effect', width: '9.5rem', cell: (capability) => <Effects capability={capability} /> },
  ];
  return (
    <Page
      title="Tools"
      description="All that this server offers to agents. Open a tool to try it as one of your tokens."
    >
      <Loaded query={capabilities}>
        {(all) => {
          const wanted = text.trim().toLowerCase();
          const found = all.filter((each) =>
            `${titleOf(each)} ${each.owner} ${each.description}`.toLowerCase().includes(wanted),
          );
          const ofType = (name: string): Capability[] => found.filter((each) => each.type === name);
          const shown = ofType(type)
            .sort((a, b) => a.owner.localeCompare(b.owner))
            .map((each) => ({ ...each, id: `${titleOf(each)} ${each.uri}` }));
          return (
            <section className="card" aria-label="Catalog">
              <Group className="toolbar" gap="xs">
                <TextInput
                  type="search"
                  aria-label="Search"
                  placeholder="Search"
                  leftSection={<Search size={15} />}
                  flex="1 1 12rem"
                  value={text}
                  onChange={(event) => setText(event.currentTarget.value)}
                />
                <SegmentedControl
                  aria-label="Kind"
                  value={type}
                  onChange={setType}
                  data={Object.entries(TYPES).map(([value, label]) => ({
                    value,
                    label: `${label} ${ofType(value).length}`,
                  }))}
                />
              </Group>
              {shown.length > 0 ? (
                <List label="Capabilities" items={shown} columns={columns} />
              ) : (
                <Empty icon={SearchX} title={wanted ? 'Nothing matches' : `No ${type}s`}>
                  Plugins and the app's own code can register more.
                </Empty>
              )}
            </section>
          );
        }}
      </Loaded>
      <Drawer
        opened={chosen !== undefined}
        onClose={() => setChosen(undefined)}
        size="44rem"
        title={chosen && titleOf(chosen)}
      >
        {chosen && <Details key={chosen.id} capability={chosen} />}
      </Drawer>
    </Page>
  );
}
