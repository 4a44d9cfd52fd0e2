import type { Asset } from '#api';
import { Textarea } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Bold, Code, Eye, Heading2, Image, Italic, Link, List, Quote } from 'lucide-react';
import { useRef, type ReactNode } from 'react';
import Markdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { useAdmin } from '../../../api/admin.ts';
import { MediaPicker } from '../../media/picker.tsx';
import { MEDIA_ACTIONS } from '../../media/upload.tsx';
import type { InputProps } from './context.ts';
import classes from './fields.module.css';
import { Frame, ToolButton } from './frame.tsx';

const WRAPPERS = [
  ['Bold', Bold, '**', '**'],
  ['Italic', Italic, '*', '*'],
  ['Code', Code, '`', '`'],
  ['Link', Link, '[', '](https://)'],
] as const;
const PREFIXES = [
  ['Heading', Heading2, '## '],
  ['List', List, '- '],
  ['Quote', Quote, '> '],
] as const;

/** The library shows HTML as text, and gives no address for a link that could run script. */
const PREVIEWED: Components = {
  a: ({ href, children }) =>
    href ? (
      <a href={href} target="_blank" rel="noreferrer">
        {children}
      </a>
    ) : (
      children
    ),
};

const imageOf = ({ alternativeText, name, url }: Asset): string =>
  `![${(alternativeText || name).replace(/[[\]\\]/g, '\\$&').replace(/\s+/g, ' ')}](${url})`;

export function MarkdownInput(props: InputProps<string>): ReactNode {
  const { label, value, onChange, disabled } = props;
  const area = useRef<HTMLTextAreaElement>(null);
  const [isPreview, preview] = useDisclosure();
  const [isPicking, picker] = useDisclosure();
  const mayBrowse = useAdmin().can(MEDIA_ACTIONS.read);

  function replace(edit: (selected: string) => string, wholeLines?: true): void {
    const box = area.current!;
    const { selectionStart, selectionEnd: end } = box;
    const start = wholeLines ? box.value.slice(0, selectionStart).lastIndexOf('\n') + 1 : selectionStart;
    box.setRangeText(edit(box.value.slice(start, end)), start, end, 'end');
    onChange(box.value);
    box.focus();
  }
  function wrap(before: string, after: string): void {
    const box = area.current!;
    const [start, end] = [box.selectionStart, box.selectionEnd];
    replace((text) => before + text + after);
    box.setSelectionRange(start + before.length, end + before.length);
  }
  const tools = !disabled && !isPreview && (
    <>
      {WRAPPERS.map(([name, icon, before, after]) => (
        <ToolButton key={name} label={name} icon={icon} onClick={() => wrap(before, after)} />
      ))}
      <hr />
      {PREFIXES.map(([name, icon, prefix]) => (
        <ToolButton
          key={name}
          label={name}
          icon={icon}
          onClick={() => replace((text) => text.replace(/^/gm, prefix), true)}
        />
      ))}
      {mayBrowse && <ToolButton label="Image" icon={Image} onClick={picker.open} />}
    </>
  );
  return (
    <Frame {...props}>
      <div className={classes.writing}>
        <div className={classes.toolbar}>
          {tools}
          <span className={classes.format}>Markdown</span>
          <ToolButton label="Preview" icon={Eye} pressed={isPreview} onClick={preview.toggle} />
        </div>
        {isPreview ? (
          <div className={classes.prose}>
            <Markdown remarkPlugins={[remarkGfm]} components={PREVIEWED}>
              {value}
            </Markdown>
          </div>
        ) : (
          <Textarea
            {...{ value, disabled }}
            ref={area}
            aria-label={label}
            variant="unstyled"
            classNames={{ input: `${classes.source} ${classes.prose}` }}
            autosize
            minRows={5}
            onChange={({ target }) => onChange(target.value)}
          />
        )}
      </div>
      {isPicking && (
        <MediaPicker
          many
          kinds={['images']}
          onClose={picker.close}
          onPick={(assets) => replace(() => assets.map(imageOf).join('\n'))}
        />
      )}
    </Frame>
  );
}
