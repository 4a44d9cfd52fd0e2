import type { ReactNode } from 'react';
import { Route, Routes } from 'react-router';
import { ChangeSetList } from './list.tsx';
import { ReviewPage } from './review.tsx';

export default function ChangeSets(): ReactNode {
  return (
    <Routes>
      <Route index Component={ChangeSetList} />
      <Route path=":id" Component={ReviewPage} />
    </Routes>
  );
}
