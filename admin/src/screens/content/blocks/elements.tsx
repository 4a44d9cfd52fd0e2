import { createElement, type ReactNode } from 'react';
import { useFocused, useSelected, type RenderElementProps, type RenderLeafProps } from 'slate-react';
import { Tag } from '../../../ui/labels.tsx';
import { SEALED, SEALED_INLINE, type Block, type Mark } from './nodes.ts';

const MARK_TAGS: Record<Mark, string> = {
  bold: 'strong',
  italic: 'em',
  underline: 'u',
  strikethrough: 's',
  code: 'code',
};
const TAGS: Record<string, string> = { paragraph: 'p', quote: 'blockquote', code: 'pre', 'list-item': 'li' };

/** An agent may have stored anything in any property. */
export const textOf = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

function VoidElement({ element, attributes, children }: RenderElementProps): ReactNode {
  const [isSelected, isFocused] = [useSelected(), useFocused()];
  const { type, image, original } = element;
  const Box = type === SEALED_INLINE ? 'span' : 'figure';
  return (
    <Box {...attributes}>
      {children}
      <span
        contentEditable={false}
        data-selected={isSelected && isFocused}
        style={{ display: 'inline-flex', maxWidth: '100%' }}
      >
        {type === 'image' ? (
          <img src={textOf(image?.url)} alt={textOf(image?.alternativeText) || textOf(image?.name) || 'Image'} />
        ) : (
          <Tag>{textOf((original as Partial<Block> | null)?.type) ?? 'Unknown'} · kept as it is</Tag>
        )}
      </span>
    </Box>
  );
}

export function renderElement(props: RenderElementProps): React.JSX.Element {
  const { element, attributes, children } = props;
  const { type, level, format, url } = element;
  if (['image', SEALED, SEALED_INLINE].includes(type)) return <VoidElement {...props} />;
  // It has no href, so that no stored address can be followed. Slate leaves typing at the end of an `a` to the editor.
  if (type === 'link')
    return (
      <a {...attributes} title={textOf(url)}>
        {children}
      </a>
    );
  if (type === 'list') {
    // Blocks put a nested list beside its item, which is no valid list to a screen reader.
    return createElement(format === 'ordered' ? 'ol' : 'ul', { ...attributes, role: 'none' }, children);
  }
  const heading = `h${[1, 2, 3, 4, 5, 6].includes(level!) ? level : 2}`;
  return createElement(
    TAGS[type] ?? heading,
    { ...attributes, role: type === 'list-item' ? 'none' : undefined },
    children,
  );
}

export function renderLeaf({ leaf, attributes, children }: RenderLeafProps): React.JSX.Element {
  const tags = Object.entries(MARK_TAGS).filter(([mark]) => leaf[mark as Mark]);
  return (
    <span {...attributes}>{tags.reduce<ReactNode>((inner, [, tag]) => createElement(tag, null, inner), children)}</span>
  );
}
