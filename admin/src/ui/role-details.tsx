import { Group, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { Section } from './page.tsx';

export const RoleDetails = ({ inputOf }: { inputOf: (name: 'name' | 'description') => object }): ReactNode => (
  <Section title="Details">
    <Group>
      <TextInput label="Name" flex="1 1 10rem" required {...inputOf('name')} />
      <TextInput label="Description" flex="2 1 14rem" {...inputOf('description')} />
    </Group>
  </Section>
);
