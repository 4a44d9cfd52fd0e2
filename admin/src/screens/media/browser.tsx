import type { Asset } from '#api';
import { ActionIcon, Anchor, Breadcrumbs, Checkbox, Group, Menu, NativeSelect, Text } from '@mantine/core';
import { keepPreviousData } from '@tanstack/react-query';
import { Ellipsis, FolderClosed, Images, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { useApi } from '../../api/queries.ts';
import { Subtext } from '../../ui/facts.tsx';
import { Pager, SearchBox, type ListState } from '../../ui/list-controls.tsx';
import { optionsOf } from '../../ui/format.ts';
import { Empty, Loaded } from '../../ui/states.tsx';
import { useOtherLocales } from './fields.tsx';
import { ROOT_NAME, useFolders, type Folder } from './folders.tsx';
import classes from './media.module.css';
import { describe, Thumbnail } from './thumbnail.tsx';
import { DropArea, type Uploader } from './upload.tsx';

const KINDS = { '': 'All types', images: 'Images', videos: 'Videos', audios: 'Audio', files: 'Other files' };
const USES = { '': 'Used or not', used: 'Used', unused: 'Unused' };
const ORDERS = { '': 'Newest first', createdAt: 'Oldest first', name: 'By name', 'size:desc': 'Largest first' };

export const folderOf = ({ query }: ListState): number | null => Number(query.folder) || null;

const looksEverywhere = ({ query }: ListState): boolean => Boolean(query.q || query.use || query.missingText);

export const toggled = (assets: Asset[], asset: Asset): Asset[] =>
  assets.some(({ id }) => id === asset.id) ? assets.filter(({ id }) => id !== asset.id) : [...assets, asset];

interface MediaBrowserProps {
  listing: ListState;
  uploader: Uploader;
  /** Only these kinds are shown, and the filter by kind is hidden. */
  kinds?: string[];
  selected: Asset[];
  onToggle?: (asset: Asset) => void;
  onOpen: (asset: Asset) => void;
  folderMenu?: (folder: Folder) => ReactNode;
  /** These are shown beside the breadcrumbs. */
  actions?: ReactNode;
}

function Tile({ asset, selected, onToggle, onOpen }: MediaBrowserProps & { asset: Asset }): ReactNode {
  const isSelected = selected.some(({ id }) => id === asset.id);
  return (
    <li className={`card ${classes.tile}`} data-selected={isSelected || undefined}>
      <Thumbnail asset={asset} />
      <div className={classes.caption}>
        <button type="button" className={classes.open} title={asset.name} onClick={() => onOpen(asset)}>
          {asset.name}
        </button>
        <Subtext>{describe(asset)}</Subtext>
      </div>
      {onToggle && (
        <Checkbox
          className={classes.check}
          aria-label={`Select ${asset.name}`}
          checked={isSelected}
          onChange={() => onToggle(asset)}
        />
      )}
    </li>
  );
}

function FolderTile({ folder, listing, folderMenu }: MediaBrowserProps & { folder: Folder }): ReactNode {
  return (
    <li className={`card ${classes.folder}`}>
      <FolderClosed size={18} color="var(--oak)" />
      <button type="button" className={classes.open} onClick={() => listing.update({ folder: String(folder.id) })}>
        {folder.name}
      </button>
      {folderMenu && (
        <Menu position="bottom-end" shadow="md">
          <Menu.Target>
            <ActionIcon variant="subtle" color="gray" aria-label={`Actions for ${folder.name}`}>
              <Ellipsis size={16} />
            </ActionIcon>
          </Menu.Target>
          <Menu.Dropdown>{folderMenu(folder)}</Menu.Dropdown>
        </Menu>
      )}
    </li>
  );
}

function FolderPath({ listing, folders }: { listing: ListState; folders: Folder[] }): ReactNode {
  if (looksEverywhere(listing))
    return (
      <Text c="dimmed" size="sm">
        Found in all folders
      </Text>
    );
  const steps = [{ id: 0, name: ROOT_NAME }, ...(folders.find(({ id }) => id === folderOf(listing))?.trail ?? [])];
  return (
    <Breadcrumbs role="navigation" aria-label="Folder" separatorMargin={6} style={{ rowGap: 8 }}>
      {steps.slice(0, -1).map(({ id, name }) => (
        <Anchor
          key={id}
          component="button"
          type="button"
          size="sm"
          onClick={() => listing.update({ folder: id ? String(id) : '' })}
        >
          {name}
        </Anchor>
      ))}
      <Text size="sm" fw={600} aria-current="location">
        {steps.at(-1)!.name}
      </Text>
    </Breadcrumbs>
  );
}

/** Shows the contents of one folder, for the library and for the picker. */
export function MediaBrowser(props: MediaBrowserProps): ReactNode {
  const { listing, uploader, kinds, actions } = props;
  const { folder, q, sort = '', page, kind = '', use = '', missingText = '' } = listing.query;
  const locales = useOtherLocales();
  const texts = {
    '': 'Any alternative text',
    default: 'No alternative text',
    ...Object.fromEntries(locales.map(({ code, name }) => [code, `No alternative text in ${name}`])),
  };
  const folders = useFolders();
  const query = { folder, q, sort, page, kinds: kinds?.join() ?? kind, use: use as 'used' | 'unused', missingText };
  const assets = useApi('/media', query, { placeholderData: keepPreviousData });
  const inside = looksEverywhere(listing) ? [] : folders.filter(({ parent }) => parent === folderOf(listing));
  const nothing =
    looksEverywhere(listing) || kind ? (
      <Empty icon={SearchX} title="No file matches" />
    ) : (
      <Empty icon={Images} title="No files here">
        {uploader.isAllowed && 'Drop files here, or choose Upload.'}
      </Empty>
    );
  return (
    <DropArea uploader={uploader}>
      <Group gap="xs">
        <SearchBox label="Search media" listing={listing} />
        {!kinds && (
          <NativeSelect
            aria-label="Type"
            data={optionsOf(KINDS)}
            value={kind}
            onChange={({ target }) => listing.update({ kind: target.value })}
          />
        )}
        <NativeSelect
          aria-label="Use"
          data={optionsOf(USES)}
          value={use}
          onChange={({ target }) => listing.update({ use: target.value })}
        />
        <NativeSelect
          aria-label="Missing text"
          maw="17rem"
          data={optionsOf(texts)}
          value={missingText}
          onChange={({ target }) => listing.update({ missingText: target.value })}
        />
        <NativeSelect
          aria-label="Order"
          data={optionsOf(ORDERS)}
          value={sort}
          onChange={({ target }) => listing.update({ sort: target.value })}
        />
      </Group>
      <Group justify="space-between" mih={30} gap="xs">
        <FolderPath listing={listing} folders={folders} />
        {actions}
      </Group>
      {inside.length > 0 && (
        <ul className={classes.grid} aria-label="Folders">
          {inside.map((one) => (
            <FolderTile key={one.id} {...props} folder={one} />
          ))}
        </ul>
      )}
      <Loaded query={assets}>
        {({ results, pagination }) => (
          <>
            {results.length === 0 ? (
              nothing
            ) : (
              <ul className={classes.grid} aria-label="Files">
                {results.map((asset) => (
                  <Tile key={asset.id} {...props} asset={asset} />
                ))}
              </ul>
            )}
            <Pager listing={listing} noun="file" {...pagination} />
          </>
        )}
      </Loaded>
    </DropArea>
  );
}
