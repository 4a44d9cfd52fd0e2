import type { ComponentSpec } from '#api';
import { Button, Menu, UnstyledButton } from '@mantine/core';
import { ChevronDown, ChevronRight, Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Subtext } from '../../../ui/facts.tsx';
import { componentOf, newItem, type Entry } from '../draft/values.ts';
import type { InputProps } from './context.ts';
import classes from './fields.module.css';
import { Frame, ReorderButtons } from './frame.tsx';

/** A longer list starts folded, so that it is easy to scan and quick to render. */
const MOST_UNFOLDED = 3;

interface ComponentsProps extends InputProps<Entry[]> {
  fieldsOf: (item: Entry, index: number) => ReactNode;
  hasProblem: (index: number) => boolean;
  itemPath: (index: number) => string;
}

function summaryOf({ fields }: ComponentSpec, item: Entry): string {
  const texts = fields.filter(({ type }) => ['string', 'text', 'richtext', 'email', 'uid'].includes(type));
  return (
    texts
      .map(({ name }) => item[name] as string)
      .find(Boolean)
      ?.slice(0, 120) ?? ''
  );
}

function Item({ item, index, ...props }: ComponentsProps & { item: Entry; index: number }): ReactNode {
  const { field, value, onChange, disabled, fieldsOf, hasProblem } = props;
  const isNew = item.id === undefined;
  const [isOpen, setIsOpen] = useState(isNew || value.length <= MOST_UNFOLDED);
  if (!isOpen && hasProblem(index)) setIsOpen(true);
  const component = componentOf(field, item);
  const name = field.many ? `${component.name} ${index + 1}` : component.name;
  const Chevron = isOpen ? ChevronDown : ChevronRight;
  return (
    <li className={classes.item} aria-label={name}>
      <div className={classes.head}>
        <UnstyledButton
          className={classes.fold}
          aria-expanded={isOpen}
          data-item={props.itemPath(index)}
          onClick={() => setIsOpen(!isOpen)}
        >
          <Chevron size={16} />
          <b>{component.name}</b>
          <span>{summaryOf(component, item)}</span>
        </UnstyledButton>
        {!disabled && (
          <ReorderButtons
            entries={value}
            {...{ name, index, onChange }}
            canMove
            canRemove={isNew || !field.keepsItems}
          />
        )}
      </div>
      {isOpen && fieldsOf(item, index)}
    </li>
  );
}

function Add({ field, value, onChange }: ComponentsProps): ReactNode {
  const add = (component: ComponentSpec) => () => onChange([...value, newItem(component)]);
  const components = field.components!;
  const look = { className: classes.add, variant: 'default', leftSection: <Plus size={16} /> };
  if (field.type !== 'dynamiczone')
    return (
      <Button {...look} onClick={add(components[0]!)}>
        Add {components[0]!.name}
      </Button>
    );
  // The last item that was added may have pushed the button out of sight, with the focus still on it.
  return (
    <Menu shadow="md" width={240} hideDetached={false}>
      <Menu.Target>
        <Button {...look} onClick={({ currentTarget }) => currentTarget.scrollIntoView({ block: 'nearest' })}>
          Add a component
        </Button>
      </Menu.Target>
      <Menu.Dropdown mah="50dvh" style={{ overflowY: 'auto' }}>
        {components.map((component) => (
          <Menu.Item key={component.uid} onClick={add(component)}>
            {component.name}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}

/** Edits a single component, a repeatable one or a dynamic zone. */
export function ComponentsInput(props: ComponentsProps): ReactNode {
  const { field, value, disabled } = props;
  return (
    <Frame {...props}>
      <div className={classes.stack}>
        {value.length > 0 && (
          <ul className={classes.items}>
            {value.map((item, index) => (
              <Item key={item.__key} {...props} {...{ item, index }} />
            ))}
          </ul>
        )}
        {disabled && value.length === 0 && <Subtext>None</Subtext>}
        {!disabled && value.length < (field.many ? Number(field.max ?? Infinity) : 1) && <Add {...props} />}
      </div>
    </Frame>
  );
}
