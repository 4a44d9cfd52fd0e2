import type { ContentType, OpenDocument } from '#api';
import { UnstyledButton } from '@mantine/core';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import classes from '../content.module.css';
import type { Draft } from '../draft/use-draft.ts';
import type { Writes } from './use-writes.ts';

export interface SidebarProps {
  type: ContentType;
  latest: OpenDocument;
  draft: Draft;
  writes: Writes;
}

/** This is one row of a card in the sidebar. */
export const Action = (props: {
  icon: LucideIcon;
  c?: string;
  onClick: () => unknown;
  children: ReactNode;
}): ReactNode => (
  <UnstyledButton className={classes.entry} c={props.c} onClick={() => void props.onClick()}>
    <props.icon size={16} /> {props.children}
  </UnstyledButton>
);
