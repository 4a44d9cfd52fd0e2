import type { Asset, DocumentLink } from '#api';
import { Anchor, Button, Select } from '@mantine/core';
import { useDebouncedValue, useDisclosure } from '@mantine/hooks';
import { keepPreviousData } from '@tanstack/react-query';
import { ImagePlus, Search } from 'lucide-react';
import { use, useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { useAdmin } from '../../../api/admin.ts';
import { useApi } from '../../../api/queries.ts';
import { Subtext } from '../../../ui/facts.tsx';
import { TYPING_PAUSE_MS } from '../../../ui/list-controls.tsx';
import { MediaPicker } from '../../media/picker.tsx';
import { describe, Thumbnail } from '../../media/thumbnail.tsx';
import { MEDIA_ACTIONS } from '../../media/upload.tsx';
import { asLink, type Entry } from '../draft/values.ts';
import { screenOf } from '../naming.tsx';
import { FormContext, type InputProps } from './context.ts';
import classes from './fields.module.css';
import { Frame, ReorderButtons } from './frame.tsx';

const SHOWN_AT_ONCE = 100;

type LinksProps = InputProps<Entry[]>;

function add({ field, value, onChange }: LinksProps, targets: object[]): void {
  const added = targets.map(asLink);
  onChange(field.many ? [...value, ...added.filter(({ __key }) => value.every((one) => one.__key !== __key))] : added);
}

interface RowsProps<Target> extends LinksProps {
  canMove: boolean;
  nameOf: (target: Target) => string;
  show: (target: Target) => ReactNode;
}

function Rows<Target>({ value, onChange, disabled, canMove, nameOf, show }: RowsProps<Target>): ReactNode {
  const [limit, setLimit] = useState(SHOWN_AT_ONCE);
  if (value.length === 0) return disabled && <Subtext>None</Subtext>;
  return (
    <ul className={classes.rows}>
      {value.slice(0, limit).map((entry, index) => (
        <li key={entry.__key}>
          {show(entry as Target)}
          {!disabled && (
            <ReorderButtons name={nameOf(entry as Target)} entries={value} {...{ index, onChange, canMove }} />
          )}
        </li>
      ))}
      {value.length > limit && (
        <li>
          <Anchor component="button" type="button" size="sm" onClick={() => setLimit(limit * 4)}>
            Show more of {value.length.toLocaleString()}
          </Anchor>
        </li>
      )}
    </ul>
  );
}

function LinkSearch(props: LinksProps): ReactNode {
  const { field, label, value } = props;
  const [text, setText] = useState('');
  const [q] = useDebouncedValue(text, TYPING_PAUSE_MS);
  const [isOpen, { open, close }] = useDisclosure();
  const locale = use(FormContext).locale ?? '*';
  const options = { enabled: isOpen, placeholderData: keepPreviousData };
  const { data, error } = useApi('/content/:uid/links', { uid: field.link!.uid, q, locale }, options);
  const found = (data ?? []).map(asLink).filter(({ __key }) => value.every((one) => one.__key !== __key));
  const labelOf = (link: DocumentLink): string =>
    link.locale && locale === '*' ? `${link.title} (${link.locale})` : link.title;
  return (
    <Select
      aria-label={`Search for ${label}`}
      placeholder={field.many || value.length === 0 ? 'Search to link' : 'Search to replace'}
      leftSection={<Search size={15} />}
      searchable
      value={null}
      searchValue={text}
      onSearchChange={setText}
      data={found.map((link) => ({ value: link.__key, label: labelOf(link as Entry & DocumentLink) }))}
      filter={({ options: all }) => all}
      nothingFoundMessage={error?.message ?? (data ? 'Nothing found' : 'Searching…')}
      onDropdownOpen={open}
      onDropdownClose={close}
      onChange={(chosen) => {
        add(
          props,
          found.filter(({ __key }) => __key === chosen),
        );
        setText('');
      }}
    />
  );
}

export function RelationInput(props: LinksProps): ReactNode {
  const { field, value, disabled } = props;
  const { uid, inverse } = field.link!;
  const [isCut] = useState(inverse !== undefined && value.length >= inverse.limit);
  // Users and roles have no editor to lead to.
  const show = ({ documentId, locale, title }: DocumentLink): ReactNode =>
    uid.startsWith('admin::') ? (
      <span className={classes.name}>{title}</span>
    ) : (
      <Link className={classes.name} to={screenOf(uid, documentId, locale)}>
        {title}
      </Link>
    );
  return (
    <Frame {...props}>
      <div className={classes.stack}>
        <Rows {...props} canMove={!isCut} nameOf={({ title }) => title} show={show} />
        {isCut && (
          <Subtext>Only the first {inverse!.limit} are shown. Unlink the others from their own documents.</Subtext>
        )}
        {!disabled && <LinkSearch {...props} />}
      </div>
    </Frame>
  );
}

const showAsset = (asset: Asset): ReactNode => (
  <>
    <div className={classes.picture}>
      <Thumbnail asset={asset} />
    </div>
    <div className={classes.name}>
      {asset.name}
      <Subtext>{describe(asset)}</Subtext>
    </div>
  </>
);

export function MediaInput(props: LinksProps): ReactNode {
  const { field, value, disabled } = props;
  const [isOpen, { open, close }] = useDisclosure();
  const mayBrowse = useAdmin().can(MEDIA_ACTIONS.read);
  return (
    <Frame {...props}>
      <div className={classes.stack}>
        <Rows {...props} canMove nameOf={({ name }) => name} show={showAsset} />
        {!disabled && !mayBrowse && <Subtext>NavigationProps a file needs access to the media library.</Subtext>}
        {!disabled && mayBrowse && (
          <Button className={classes.add} variant="default" leftSection={<ImagePlus size={16} />} onClick={open}>
            {field.many ? 'Add files' : value.length > 0 ? 'Choose another file' : 'Choose a file'}
          </Button>
        )}
      </div>
      {isOpen && (
        <MediaPicker
          many={field.many}
          kinds={field.allowedTypes}
          onPick={(assets) => add(props, assets)}
          onClose={close}
        />
      )}
    </Frame>
  );
}
