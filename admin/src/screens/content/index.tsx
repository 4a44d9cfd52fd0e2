import type { ContentType } from '#api';
import { Text, Title } from '@mantine/core';
import { Compass, FileText, Files } from 'lucide-react';
import { lazy, Suspense, type ReactNode } from 'react';
import { Link, Route, Routes, useParams } from 'react-router';
import { useApi } from '../../api/queries.ts';
import { counted } from '../../ui/format.ts';
import { Page } from '../../ui/page.tsx';
import { Empty, Loaded, Loading } from '../../ui/states.tsx';
import classes from './content.module.css';
import { Deleted } from './history/deleted.tsx';
import { DocumentHistory } from './history/history.tsx';
import { RememberList } from './last-list.ts';
import { Documents } from './list/documents.tsx';
import { screenOf } from './naming.tsx';

const Editor = lazy(() => import('./editor/editor.tsx'));
const Tables = lazy(() => import('./table/index.tsx'));

function TypeCard({
  type: { uid, name, description, isSingle, hasDrafts, locales },
}: {
  type: ContentType;
}): ReactNode {
  const Icon = isSingle ? FileText : Files;
  const traits = [hasDrafts ? 'Drafts' : 'No drafts', locales.length > 0 && counted(locales.length, 'locale')];
  return (
    <Link to={screenOf(uid)} className={`card ${classes.type}`}>
      <Icon size={20} color="var(--oak)" />
      <div>
        <Text fw={600}>{name}</Text>
        <Text size="sm" c="dimmed" lineClamp={2}>
          {description || traits.filter(Boolean).join(' · ')}
        </Text>
      </div>
    </Link>
  );
}

function Types({ types }: { types: ContentType[] }): ReactNode {
  const groups = Map.groupBy(types, ({ isSingle }) => (isSingle ? 'Single types' : 'Collections'));
  return (
    <Page title="Content">
      {types.length === 0 && (
        <Empty icon={Files} title="There are no content types yet">
          Add a schema.json under src/api, and its documents appear here.
        </Empty>
      )}
      {[...groups.keys()].sort().map((title) => (
        <section key={title}>
          <Title order={2} mb="xs">
            {title}
          </Title>
          <div className={classes.types}>
            {groups.get(title)!.map((type) => (
              <TypeCard key={type.uid} type={type} />
            ))}
          </div>
        </section>
      ))}
    </Page>
  );
}

function OfType({ types }: { types: ContentType[] }): ReactNode {
  const { uid } = useParams();
  const type = types.find((one) => one.uid === uid);
  if (!type)
    return (
      <Empty icon={Compass} title="There is no such content type">
        It may have been removed, or your roles do not include it.
      </Empty>
    );
  const list = (
    <>
      <RememberList uid={type.uid} />
      <Documents type={type} />
    </>
  );
  return (
    <Suspense key={uid} fallback={<Loading />}>
      <Routes>
        <Route index element={type.isSingle ? <Editor type={type} /> : list} />
        <Route path="table" element={<Tables type={type} />} />
        <Route path="deleted" element={<Deleted type={type} />} />
        <Route path=":documentId" element={<Editor type={type} />} />
        <Route path=":documentId/history" element={<DocumentHistory type={type} />} />
      </Routes>
    </Suspense>
  );
}

export default function Content(): ReactNode {
  return (
    <Loaded query={useApi('/content')}>
      {(types) => (
        <Routes>
          <Route index element={<Types types={types} />} />
          <Route path=":uid/*" element={<OfType types={types} />} />
        </Routes>
      )}
    </Loaded>
  );
}
