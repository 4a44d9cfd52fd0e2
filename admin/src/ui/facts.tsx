import { Text } from '@mantine/core';
import { Fragment, type ReactNode } from 'react';
import classes from './facts.module.css';

/** Lists labels and their values, and leaves out a label that has no value. */
export const Facts = ({ facts }: { facts: Record<string, ReactNode> }): ReactNode => (
  <dl className={classes.facts}>
    {Object.entries(facts).map(
      ([label, value]) =>
        value && (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </Fragment>
        ),
    )}
  </dl>
);

export const Subtext = ({ children }: { children: ReactNode }): ReactNode => (
  <Text component="div" size="xs" c="dimmed" style={{ overflowWrap: 'anywhere' }}>
    {children}
  </Text>
);
