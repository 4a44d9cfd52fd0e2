import { Stack, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { Logo } from './logo.tsx';
import classes from './shell.module.css';

interface CardPageProps {
  title: string;
  description?: ReactNode;
  children?: ReactNode;
}

export const CardPage = ({ title, description, children }: CardPageProps): ReactNode => (
  <main className={classes.cardPage}>
    <title>{`${title} · Mortise`}</title>
    <Logo />
    <Stack className="card" p={{ base: 'lg', xs: 32 }} w="100%" maw="27rem" gap="lg">
      <div>
        <Title fz={26}>{title}</Title>
        <Text component="div" size="sm" c="dimmed" mt={4}>
          {description}
        </Text>
      </div>
      {children}
    </Stack>
  </main>
);
