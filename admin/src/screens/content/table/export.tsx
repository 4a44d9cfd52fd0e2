import type { ContentType } from '#api';
import { Anchor, Button, Group, MultiSelect, NativeSelect } from '@mantine/core';
import { Download } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { currentChangeSet } from '../../../api/change-set.ts';
import { api } from '../../../api/client.ts';
import { counted, optionsOf } from '../../../ui/format.ts';
import { Notice } from '../../../ui/labels.tsx';
import { Section } from '../../../ui/page.tsx';
import { useTableJob } from './job.tsx';

const FORMATS = optionsOf({ xlsx: 'Excel workbook', point: 'CSV with commas', comma: 'CSV with semicolons' });

export function ExportTable({ type, fields: choices }: { type: ContentType; fields: string[] }): ReactNode {
  const [format, setFormat] = useState('xlsx');
  const [locale, setLocale] = useState('*');
  const [status, setStatus] = useState<'draft' | 'published'>('draft');
  const [fields, setFields] = useState<string[]>([]);
  const job = useTableJob();
  const exported = job.output?.exported;
  const kind = format === 'xlsx' ? { format: 'xlsx' as const } : { decimal: format as 'point' | 'comma' };
  const start = (): Promise<{ id: string }> =>
    api.post('/tables/export', { type: type.uid, ...kind, locale, status, fields, changeSet: currentChangeSet() });
  return (
    <Section
      title="Export"
      description="If you edit the file and import it again, only the cells that you edited change."
    >
      <Group align="flex-end">
        <NativeSelect label="Format" data={FORMATS} value={format} onChange={({ target }) => setFormat(target.value)} />
        {type.locales.length > 1 && (
          <NativeSelect
            label="Locales"
            data={[
              { value: '*', label: 'All' },
              ...type.locales.map(({ code, name }) => ({ value: code, label: name })),
            ]}
            value={locale}
            onChange={({ target }) => setLocale(target.value)}
          />
        )}
        {type.hasDrafts && (
          <NativeSelect
            label="Versions"
            data={optionsOf({ draft: 'Drafts', published: 'Published' })}
            value={status}
            onChange={({ target }) => setStatus(target.value as typeof status)}
          />
        )}
        <MultiSelect
          label="Fields"
          placeholder={fields.length > 0 ? '' : 'All'}
          flex="1 1 12rem"
          searchable
          data={choices}
          value={fields}
          onChange={setFields}
        />
        <Button
          variant="default"
          leftSection={<Download size={16} />}
          loading={job.isRunning}
          onClick={() => job.run(start)}
        >
          Export
        </Button>
      </Group>
      {job.status}
      {exported && (
        <Notice tone="good">
          <Anchor inherit underline="always" href={exported.url} download={exported.name}>
            Download {exported.name}
          </Anchor>{' '}
          with {counted(exported.rows, 'row')}. {exported.note}
        </Notice>
      )}
    </Section>
  );
}
