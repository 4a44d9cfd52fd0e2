import type { ContentType } from '#api';
import type { ReactNode } from 'react';
import { useApi } from '../../../api/queries.ts';
import { Page } from '../../../ui/page.tsx';
import { Loaded } from '../../../ui/states.tsx';
import { screenOf } from '../naming.tsx';
import { ExportTable } from './export.tsx';
import { ImportTable } from './import.tsx';

export default function Tables({ type }: { type: ContentType }): ReactNode {
  return (
    <Page title="Import and export" back={{ to: screenOf(type.uid), label: type.name }}>
      <Loaded query={useApi('/tables/fields/:uid', { uid: type.uid })}>
        {({ canImport, fields, usual }) => (
          <>
            {canImport && <ImportTable type={type} fields={fields} />}
            <ExportTable type={type} fields={usual} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
