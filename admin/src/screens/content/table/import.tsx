import type { ContentType, Input } from '#api';
import {
  Button,
  Checkbox,
  Fieldset,
  FileButton,
  Group,
  NativeSelect,
  SimpleGrid,
  Text,
  TextInput,
} from '@mantine/core';
import { Upload } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import { currentChangeSet } from '../../../api/change-set.ts';
import { api } from '../../../api/client.ts';
import { counted, optionsOf } from '../../../ui/format.ts';
import { Section } from '../../../ui/page.tsx';
import { OPTION_LABELS, useTableJob } from './job.tsx';
import { Report, type ImportReport } from './report.tsx';

type Options = Omit<Input<'/tables/import', 'POST'>, 'type' | 'file'>;

const FROM_FILE = { '': 'As the file shows' };
const CHOICES = {
  decimal: { ...FROM_FILE, point: 'Point: 1,234.5', comma: 'Comma: 1.234,5' },
  dateOrder: { ...FROM_FILE, dmy: 'dmy: 31/01/2025', mdy: 'mdy: 01/31/2025', ymd: 'ymd: 25/01/31' },
  encoding: {
    ...FROM_FILE,
    ...Object.fromEntries(
      ['windows-1252', 'windows-1250', 'windows-1251', 'macintosh', 'shift_jis', 'gb18030', 'big5', 'euc-kr'].map(
        (name) => [name, name],
      ),
    ),
  },
  timeZone: { '': 'UTC', ...Object.fromEntries(Intl.supportedValuesOf('timeZone').map((name) => [name, name])) },
};
const GRID = { base: 1, xs: 2, md: 4 };

interface SettingsProps {
  type: ContentType;
  fields: string[];
  options: Options;
  report: ImportReport | undefined;
  disabled: boolean;
  change: (options: Options) => void;
}

function Settings({ type, fields, options, report, disabled, change }: SettingsProps): ReactNode {
  const matched = Object.entries({ ...report?.columns, ...options.columns });
  const keys = [...new Set(matched.flatMap(([, name]) => name || []))];
  const select = (name: keyof Options, label: string, choices: Record<string, string>): ReactNode => (
    <NativeSelect
      key={name}
      label={label}
      data={optionsOf(choices)}
      value={(options[name] as string | undefined) ?? ''}
      onChange={({ target }) => change({ [name]: target.value || undefined })}
    />
  );
  const typed = (name: 'sheet' | 'headerRow', read: (text: string) => unknown): ReactNode => (
    <TextInput
      label={OPTION_LABELS[name]}
      placeholder={String(report?.readAs[name] ?? '')}
      onKeyDown={({ key, currentTarget }) => key === 'Enter' && currentTarget.blur()}
      onBlur={({ target }) =>
        (read(target.value) || undefined) !== options[name] && change({ [name]: read(target.value) || undefined })
      }
    />
  );
  const check = (name: 'keepIfEmpty' | 'skipBadRows'): ReactNode => (
    <Checkbox
      label={OPTION_LABELS[name]}
      checked={options[name] ?? false}
      onChange={({ target }) => change({ [name]: target.checked })}
    />
  );
  return (
    <>
      {matched.length > 0 && (
        <Fieldset legend={OPTION_LABELS.columns} disabled={disabled}>
          <SimpleGrid cols={GRID}>
            {matched.map(([title, name]) => (
              <NativeSelect
                key={title}
                label={title}
                data={[{ value: '', label: 'Ignore' }, ...new Set([...(name ? [name] : []), ...fields])]}
                value={name ?? ''}
                onChange={({ target }) => change({ columns: { ...options.columns, [title]: target.value } })}
              />
            ))}
          </SimpleGrid>
        </Fieldset>
      )}
      <Fieldset legend="Options" disabled={disabled}>
        <SimpleGrid cols={GRID}>
          {select('key', OPTION_LABELS.key, {
            '': keys.includes('documentId') ? 'documentId' : 'Nothing: only add',
            ...Object.fromEntries(keys.map((name) => [name, name])),
          })}
          {type.locales.length > 1 &&
            select('locale', 'Locale', {
              '': 'The default',
              ...Object.fromEntries(type.locales.map(({ code, name }) => [code, name])),
            })}
          {(['decimal', 'dateOrder', 'timeZone', 'encoding'] as const).map((name) =>
            select(name, OPTION_LABELS[name], CHOICES[name]),
          )}
          {report?.readAs.format !== 'csv' && typed('sheet', (text) => text.trim())}
          {typed('headerRow', Number)}
        </SimpleGrid>
        <Group mt="md">
          {check('keepIfEmpty')}
          {check('skipBadRows')}
        </Group>
      </Fieldset>
    </>
  );
}

/** Each change of the file or of an option runs the preview again, so Import does what the page shows. */
export function ImportTable({ type, fields }: { type: ContentType; fields: string[] }): ReactNode {
  const [file, setFile] = useState<{ id: string; name: string }>();
  const [options, setOptions] = useState<Options>({});
  // A preview that fails leaves the columns of the one before, so that their matches can be corrected.
  const [lastReport, setLastReport] = useState<ImportReport>();
  const job = useTableJob(({ imported }) => setLastReport(imported));
  const resetPicker = useRef<() => void>(null);
  const report = job.output?.imported;
  const start = (id: string, given: Options): Promise<{ id: string }> =>
    api.post('/tables/import', { ...given, type: type.uid, file: id, changeSet: currentChangeSet() });

  function choose(chosen: File | null): void {
    if (!chosen) return;
    // The same file may be chosen again once it has been corrected.
    resetPicker.current?.();
    const kept = chosen.name === file?.name ? options : {};
    setOptions(kept);
    setLastReport(undefined);
    job.run(async () => {
      const stored = await api.post('/tables/files/:uid', { uid: type.uid }, { file: chosen });
      setFile(stored);
      return start(stored.id, { ...kept, dryRun: true });
    });
  }
  function change(changes: Options): void {
    setOptions({ ...options, ...changes });
    job.run(() => start(file!.id, { ...options, ...changes, dryRun: true }));
  }

  const rows =
    report && !report.changeSet && (report.bad === 0 || options.skipBadRows) ? report.created + report.updated : 0;
  return (
    <Section
      title="Import"
      description="You see a preview first. The rows then go into a change set, and nothing is live until that is merged."
    >
      <Group>
        <FileButton
          resetRef={resetPicker}
          onChange={choose}
          accept=".csv,.tsv,.txt,.xlsx,.xlsm"
          inputProps={{ 'aria-label': 'Table to import' }}
        >
          {(props) => (
            <Button {...props} variant="default" leftSection={<Upload size={16} />} loading={job.isRunning}>
              Choose a CSV or XLSX file
            </Button>
          )}
        </FileButton>
        <Text size="sm" flex={1} truncate>
          {file?.name}
        </Text>
        {file && !report?.changeSet && (
          <Button disabled={rows === 0} onClick={() => job.run(() => start(file.id, options))}>
            Import {counted(rows, 'row')}
          </Button>
        )}
      </Group>
      {job.status}
      {file && !report?.changeSet && (
        <Settings key={file.name} {...{ type, fields, options, change }} report={lastReport} disabled={job.isRunning} />
      )}
      {report && <Report report={report} />}
    </Section>
  );
}
