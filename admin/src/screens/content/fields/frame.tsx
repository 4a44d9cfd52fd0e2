import { ActionIcon, Input, Tooltip } from '@mantine/core';
import { ArrowDown, ArrowUp, X, type LucideIcon } from 'lucide-react';
import { useId, type MouseEvent, type ReactNode } from 'react';
import type { Entry } from '../draft/values.ts';
import type { InputProps } from './context.ts';
import classes from './fields.module.css';

type FrameProps = Pick<InputProps<unknown>, 'label' | 'description' | 'error'> & { children: ReactNode };

/** Shows the label and messages of a field that has several controls. */
export function Frame({ label, description, error, children }: FrameProps): ReactNode {
  const id = useId();
  return (
    <Input.Wrapper
      {...{ id, label, description, error }}
      className={classes.frame}
      labelElement="div"
      role="group"
      tabIndex={-1}
      aria-labelledby={`${id}-label`}
      aria-describedby={error && `${id}-error`}
      aria-invalid={error !== undefined}
    >
      {children}
    </Input.Wrapper>
  );
}

interface ToolButtonProps {
  label: string;
  icon: LucideIcon;
  onClick: (event: MouseEvent<HTMLElement>) => void;
  pressed?: boolean;
  /** An idle button does nothing but, unlike a disabled one, keeps the focus. */
  idle?: boolean;
}

/** A click leaves the focus, and so the selection, in the text that it acts on. */
export const ToolButton = ({ label, icon: Icon, onClick, pressed, idle }: ToolButtonProps): ReactNode => (
  <Tooltip label={label} openDelay={600}>
    <ActionIcon
      className={classes.tool}
      variant="subtle"
      color="gray"
      aria-label={label}
      aria-pressed={pressed}
      aria-disabled={idle}
      onMouseDown={(event) => event.preventDefault()}
      onClick={idle ? undefined : onClick}
    >
      <Icon size={16} />
    </ActionIcon>
  </Tooltip>
);

interface ReorderProps {
  name: string;
  index: number;
  entries: Entry[];
  onChange: (entries: Entry[]) => void;
  canMove: boolean;
  canRemove?: boolean;
}

export function ReorderButtons({ name, index, entries, onChange, canMove, canRemove = true }: ReorderProps): ReactNode {
  const others = (): Entry[] => entries.toSpliced(index, 1);
  const move = (by: number) => () => onChange(others().toSpliced(index + by, 0, entries[index]!));
  function remove({ currentTarget }: MouseEvent<HTMLElement>): void {
    currentTarget.closest<HTMLElement>('[role="group"]')?.focus({ preventScroll: true });
    onChange(others());
  }
  return (
    <div className={classes.order}>
      {canMove && entries.length > 1 && (
        <>
          <ToolButton label={`Move ${name} up`} icon={ArrowUp} idle={index === 0} onClick={move(-1)} />
          <ToolButton
            label={`Move ${name} down`}
            icon={ArrowDown}
            idle={index === entries.length - 1}
            onClick={move(1)}
          />
        </>
      )}
      {canRemove && <ToolButton label={`Remove ${name}`} icon={X} onClick={remove} />}
    </div>
  );
}
