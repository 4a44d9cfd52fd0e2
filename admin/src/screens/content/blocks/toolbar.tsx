import type { Asset } from '#api';
import { NativeSelect } from '@mantine/core';
import { Bold, Code, Image, Italic, Link, List, ListOrdered, Strikethrough, Underline } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Editor, Transforms } from 'slate';
import { ReactEditor, useSlate } from 'slate-react';
import { useAdmin } from '../../../api/admin.ts';
import { MediaPicker } from '../../media/picker.tsx';
import { MEDIA_ACTIONS } from '../../media/upload.tsx';
import classes from '../fields/fields.module.css';
import { ToolButton } from '../fields/frame.tsx';
import { LinkDialog } from '../fields/link-dialog.tsx';
import { around, hasMark, insertAfter, setLink, setStyle, styleOf, toggleMark } from './commands.ts';
import { textOf } from './elements.tsx';
import { emptyText, type Block } from './nodes.ts';

const MARKS = [
  ['bold', 'Bold', Bold],
  ['italic', 'Italic', Italic],
  ['underline', 'Underline', Underline],
  ['strikethrough', 'Strikethrough', Strikethrough],
  ['code', 'Code', Code],
] as const;
const LISTS = [
  ['unordered', 'Bulleted list', List],
  ['ordered', 'Numbered list', ListOrdered],
] as const;
const STYLES = [
  { value: 'paragraph', label: 'Text' },
  ...[1, 2, 3, 4, 5, 6].map((level) => ({ value: `h${level}`, label: `Heading ${level}` })),
  { value: 'quote', label: 'Quote' },
  { value: 'code', label: 'Code block' },
];

/** The folder is left out, because it is private and this block is served with the document. */
const imageBlock = ({ folder: _folder, ...file }: Asset): Block => {
  const image = Object.fromEntries(Object.entries(file).filter(([name]) => name !== 'folderPath'));
  return { type: 'image', image, children: [emptyText()] };
};

export function Toolbar(): ReactNode {
  const editor = useSlate();
  const [dialog, setDialog] = useState<'link' | 'image'>();
  const mayBrowse = useAdmin().can(MEDIA_ACTIONS.read);
  const style = styleOf(editor);
  const [link] = around(editor, 'link') ?? [];
  function run(command?: () => void): void {
    setDialog(undefined);
    if (!editor.selection) Transforms.select(editor, Editor.end(editor, []));
    command?.();
    ReactEditor.focus(editor);
  }
  return (
    <div className={classes.toolbar}>
      <NativeSelect
        size="xs"
        aria-label="Style"
        data={STYLES}
        value={STYLES.some(({ value }) => value === style) ? style : 'paragraph'}
        onChange={({ target }) => run(() => setStyle(editor, target.value))}
      />
      <hr />
      {MARKS.map(([mark, label, icon]) => (
        <ToolButton
          key={mark}
          {...{ label, icon }}
          pressed={hasMark(editor, mark)}
          onClick={() => run(() => toggleMark(editor, mark))}
        />
      ))}
      <hr />
      {LISTS.map(([list, label, icon]) => (
        <ToolButton
          key={list}
          {...{ label, icon }}
          pressed={style === list}
          onClick={() => run(() => setStyle(editor, style === list ? 'paragraph' : list))}
        />
      ))}
      <ToolButton label="Link" icon={Link} pressed={link !== undefined} onClick={() => setDialog('link')} />
      {mayBrowse && <ToolButton label="Image" icon={Image} onClick={() => setDialog('image')} />}
      {dialog === 'link' && (
        <LinkDialog
          url={textOf(link?.url) ?? ''}
          onSet={(url) => run(() => setLink(editor, url))}
          onClose={() => run()}
        />
      )}
      {dialog === 'image' && (
        <MediaPicker
          many
          kinds={['images']}
          onClose={() => run()}
          onPick={(assets) => insertAfter(editor, assets.map(imageBlock))}
        />
      )}
    </div>
  );
}
