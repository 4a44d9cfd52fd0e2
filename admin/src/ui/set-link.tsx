import type { SetName } from '#api';
import { Anchor } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';

/** Links to the review of a change set, if the admin may see it. */
export const SetLink = ({ set: { id, title } }: { set: SetName }): ReactNode =>
  title === undefined ? (
    `Change set ${id}`
  ) : (
    <Anchor inherit underline="always" component={Link} to={`/change-sets/${id}`}>
      {title}
    </Anchor>
  );
