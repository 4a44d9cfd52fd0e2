import { getHotkeyHandler } from '@mantine/hooks';
import { useEffect, useState, type ClipboardEvent, type KeyboardEvent, type ReactNode } from 'react';
import type { Descendant, Editor } from 'slate';
import { Editable, ReactEditor, Slate } from 'slate-react';
import { isSame } from '../draft/values.ts';
import type { InputProps } from '../fields/context.ts';
import classes from '../fields/fields.module.css';
import { Frame } from '../fields/frame.tsx';
import { pastedBlocks } from '../paste/read-html.ts';
import { around, indent, insertPasted, moveCaretFrom, newEditor, toggleMark } from './commands.ts';
import { renderElement, renderLeaf } from './elements.tsx';
import { toEditor, toStored } from './nodes.ts';
import { Toolbar } from './toolbar.tsx';

const HOTKEYS = { 'mod+B': 'bold', 'mod+I': 'italic', 'mod+U': 'underline', 'mod+E': 'code' } as const;

type Blocks = unknown[] | null;

interface EditorState {
  number: number;
  editor: Editor;
  initial: Descendant[];
  /** This is the form's value as the editor last received or emitted it. */
  known: Blocks;
  /** This editor had the focus when a value from elsewhere replaced it. */
  replaced?: Editor;
}

const open = (known: Blocks, number: number, before?: Editor): EditorState => ({
  number,
  editor: newEditor(),
  initial: toEditor(known),
  known,
  replaced: before && ReactEditor.isFocused(before) ? before : undefined,
});

export function BlocksInput(props: InputProps<Blocks>): ReactNode {
  const { label, value, onChange, disabled } = props;
  const [session, setSession] = useState(() => open(value, 0));
  // Slate owns its content, so a value from elsewhere needs a new editor.
  if (!isSame(value, session.known)) setSession(open(value, session.number + 1, session.editor));
  const { editor, replaced } = session;
  useEffect(() => replaced && moveCaretFrom(replaced, editor), [editor, replaced]);

  function report(nodes: Descendant[]): void {
    const known = toStored(nodes);
    setSession((now) => ({ ...now, known }));
    onChange(known);
  }
  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    if (event.key === 'Tab' && indent(editor, !event.shiftKey)) event.preventDefault();
    getHotkeyHandler(Object.entries(HOTKEYS).map(([keys, mark]) => [keys, () => toggleMark(editor, mark)]))(event);
  }
  function onPaste(event: ClipboardEvent): void {
    // Slate itself pastes what was copied from another of these editors.
    const isOwn = event.clipboardData.getData('text/html').includes('data-slate-fragment');
    const blocks = !disabled && !isOwn && !around(editor, 'code') && pastedBlocks(event.clipboardData);
    if (!blocks) return;
    event.preventDefault();
    insertPasted(editor, blocks);
  }
  return (
    <Frame {...props}>
      <div className={classes.writing}>
        <Slate key={session.number} editor={editor} initialValue={session.initial} onValueChange={report}>
          {!disabled && <Toolbar />}
          <Editable
            className={classes.prose}
            role="textbox"
            aria-label={label}
            aria-readonly={disabled}
            readOnly={disabled}
            {...{ renderElement, renderLeaf, onKeyDown, onPaste }}
          />
        </Slate>
      </div>
    </Frame>
  );
}
