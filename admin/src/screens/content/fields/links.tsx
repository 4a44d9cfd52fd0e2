import type { Asset, DocumentLink } from '#api';
import { Anchor, Button, Select } from '@mantine/core';
import { useDebouncedValue, useDisclosure } from '@mantine/hooks';
import { keepPreviousData } from '@tanstack/react-query';
import { ImagePlus, Search } from 'lucide-react';
import { use, useRef, useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { useAdmin } from '../../../api/admin.ts';
import { useApi } from '../../../api/queries.ts';
import { Subtext } from '../../../ui/facts.tsx';
import { Tag } from '../../../ui/labels.tsx';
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
const OFFERED_AT_ONCE = 20;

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
  const query = { uid: field.link!.uid, q, locale, linked: value.length };
  const { data, error, isPlaceholderData } = useApi('/content/:uid/links', query, options);
  const linked = new Set(value.map(({ __key }) => __key));
  const found = (data ?? []).map(asLink).filter(({ __key }) => !linked.has(__key));
  function labelOf({ title, isDraft, ...link }: DocumentLink): string {
    const notes = [locale === '*' && link.locale, isDraft && 'draft'].filter(Boolean);
    return notes.length > 0 ? `${title} (${notes.join(', ')})` : title;
  }
  function whyNothing(): string {
    if (!data || isPlaceholderData || q !== text) return 'Searching…';
    if (data.length > 0) return 'All that match are linked already';
    return field.link!.localized && locale !== '*' ? 'Nothing found in this locale' : 'Nothing found';
  }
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
      filter={({ options: all }) => all.slice(0, OFFERED_AT_ONCE)}
      nothingFoundMessage={error?.message ?? whyNothing()}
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
  const show = ({ documentId, locale, title, isDraft }: DocumentLink): ReactNode =>
    uid.startsWith('admin::') ? (
      <span className={classes.name}>{title}</span>
    ) : (
      <>
        <Link className={classes.name} to={screenOf(uid, documentId, locale)}>
          {title}
        </Link>
        {isDraft && <Tag tone="warn">Draft</Tag>}
      </>
    );
  return (
    <Frame {...props}>
      <div className={classes.stack}>
        <Rows {...props} canMove={!isCut} nameOf={({ title }) => title} show={show} />
        {value.some(({ isDraft }) => isDraft) && <Subtext>Readers do not see a link to a draft.</Subtext>}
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
  const opener = useRef<HTMLButtonElement>(null);
  const [isOpen, { open, close }] = useDisclosure();
  const mayBrowse = useAdmin().can(MEDIA_ACTIONS.read);
  return (
    <Frame {...props}>
      <div className={classes.stack}>
        <Rows {...props} canMove nameOf={({ name }) => name} show={showAsset} />
        {!disabled && !mayBrowse && <Subtext>Choosing a file needs access to the media library.</Subtext>}
        {!disabled && mayBrowse && (
          <Button
            ref={opener}
            className={classes.add}
            variant="default"
            leftSection={<ImagePlus size={16} />}
            onClick={open}
          >
            {field.many ? 'Add files' : value.length > 0 ? 'Choose another file' : 'Choose a file'}
          </Button>
        )}
      </div>
      {isOpen && (
        <MediaPicker
          many={field.many}
          kinds={field.allowedTypes}
          onPick={(assets) => add(props, assets)}
          onClose={() => {
            close();
            opener.current?.focus();
          }}
        />
      )}
    </Frame>
  );
}
