import { Textarea } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Bold, Code, Eye, Heading2, Image, Italic, Link, List, Quote, type LucideIcon } from 'lucide-react';
import { useState, type ClipboardEvent, type ReactNode } from 'react';
import { useAdmin } from '../../../api/admin.ts';
import { MediaPicker } from '../../media/picker.tsx';
import { MEDIA_ACTIONS } from '../../media/upload.tsx';
import { pastedBlocks } from '../paste/read-html.ts';
import type { InputProps } from './context.ts';
import classes from './fields.module.css';
import { Frame, ToolButton } from './frame.tsx';
import { LinkDialog } from './link-dialog.tsx';
import { HTML, MARKDOWN, type Syntax, type Wrapper } from './syntaxes.tsx';
import { useSteadyCaret } from './use-steady-caret.ts';

const ICONS: Record<string, LucideIcon> = { Bold, Italic, Code, Heading: Heading2, List, Quote };

/** Pads blocks with the empty lines that part them from the text on either side. */
function asBlocks(text: string, { value, selectionStart, selectionEnd }: HTMLTextAreaElement): string {
  const gap = (nearest: string): string => (!nearest || nearest === '\n\n' ? '' : nearest[0] === '\n' ? '\n' : '\n\n');
  const before = value.charAt(selectionStart - 1) + value.charAt(selectionStart - 2);
  return gap(before) + text + gap(value.slice(selectionEnd, selectionEnd + 2));
}

function MarkupInput({ syntax, ...props }: InputProps<string> & { syntax: Syntax }): ReactNode {
  const { label, value, onChange, disabled } = props;
  const area = useSteadyCaret(value);
  const [isPreview, preview] = useDisclosure();
  const [dialog, setDialog] = useState<'link' | 'image'>();
  const mayBrowse = useAdmin().can(MEDIA_ACTIONS.read);

  function replace(edit: (selected: string) => string, wholeLines?: true): void {
    const box = area.current!;
    const { selectionStart, selectionEnd } = box;
    const start = wholeLines ? box.value.slice(0, selectionStart).lastIndexOf('\n') + 1 : selectionStart;
    const end = wholeLines ? `${box.value}\n`.indexOf('\n', Math.max(selectionStart, selectionEnd - 1)) : selectionEnd;
    const text = edit(box.value.slice(start, end));
    box.focus();
    box.setSelectionRange(start, end);
    // This command is the only way to add to the browser's own undo history.
    if (document.execCommand('insertText', false, text)) return;
    box.setRangeText(text, start, end, 'end');
    onChange(box.value);
  }
  function wrap([before, after]: Wrapper): void {
    const box = area.current!;
    const [start, end] = [box.selectionStart, box.selectionEnd];
    replace((text) => before + text + after);
    box.setSelectionRange(start + before.length, end + before.length);
  }
  function close(): void {
    setDialog(undefined);
    area.current!.focus();
  }
  function link(url: string): void {
    close();
    if (url) replace((text) => syntax.link(url).join(text || url));
  }
  function onPaste(event: ClipboardEvent<HTMLTextAreaElement>): void {
    const blocks = syntax.fromBlocks && pastedBlocks(event.clipboardData);
    if (!blocks) return;
    event.preventDefault();
    const text = syntax.fromBlocks!(blocks);
    replace(() => (blocks.length === 1 && blocks[0]!.type === 'paragraph' ? text : asBlocks(text, area.current!)));
  }
  const tools = !disabled && !isPreview && (
    <>
      {Object.entries(syntax.marks).map(([name, wrapper]) => (
        <ToolButton key={name} label={name} icon={ICONS[name]!} onClick={() => wrap(wrapper)} />
      ))}
      <ToolButton label="Link" icon={Link} onClick={() => setDialog('link')} />
      <hr />
      {Object.entries(syntax.lines).map(([name, edit]) => (
        <ToolButton key={name} label={name} icon={ICONS[name]!} onClick={() => replace(edit, true)} />
      ))}
      {mayBrowse && <ToolButton label="Image" icon={Image} onClick={() => setDialog('image')} />}
    </>
  );
  return (
    <Frame {...props}>
      <div className={classes.writing}>
        <div className={classes.toolbar}>
          {tools}
          <span className={classes.format}>{syntax.name}</span>
          <ToolButton label="Preview" icon={Eye} pressed={isPreview} onClick={preview.toggle} />
        </div>
        {isPreview && syntax.preview(value, label)}
        {/* The text area is only hidden, since its undo history would go with it. */}
        <div hidden={isPreview}>
          <Textarea
            {...{ value, disabled, onPaste }}
            ref={area}
            aria-label={label}
            variant="unstyled"
            classNames={{ input: `${classes.source} ${classes.prose}` }}
            autosize
            minRows={5}
            onChange={({ target }) => onChange(target.value)}
          />
        </div>
      </div>
      {dialog === 'link' && <LinkDialog url="" onSet={link} onClose={close} />}
      {dialog === 'image' && (
        <MediaPicker
          many
          kinds={['images']}
          onClose={close}
          onPick={(assets) => replace(() => assets.map(syntax.image).join('\n'))}
        />
      )}
    </Frame>
  );
}

export const MarkdownInput = (props: InputProps<string>): ReactNode => <MarkupInput {...props} syntax={MARKDOWN} />;

export const HtmlInput = (props: InputProps<string>): ReactNode => <MarkupInput {...props} syntax={HTML} />;
