import { CircleAlert, CircleCheck, Info } from 'lucide-react';
import type { ReactNode } from 'react';
import { exactTime, fromNow } from './format.ts';
import { useShownError } from './use-shown-error.ts';

export type Tone = 'plain' | 'good' | 'bad' | 'warn';

interface ToneProps {
  tone?: Tone;
  children: ReactNode;
}

const ICONS = { plain: Info, good: CircleCheck, bad: CircleAlert, warn: CircleAlert };

export const Tag = ({ tone = 'plain', children }: ToneProps): ReactNode => (
  <span className="tag" data-tone={tone}>
    {children}
  </span>
);

export function Notice({ tone = 'plain', children }: ToneProps): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div className="notice" data-tone={tone} role={tone === 'bad' ? 'alert' : undefined}>
      <Icon size={16} />
      <div>{children}</div>
    </div>
  );
}

export function ErrorNotice({ error }: { error: Error | null }): ReactNode {
  const [ref, text] = useShownError(error);
  return (
    error && (
      <div ref={ref} tabIndex={-1} style={{ outline: 'none' }}>
        <Notice tone="bad">{text}</Notice>
      </div>
    )
  );
}

export const Time = ({ at }: { at: string | number }): ReactNode => (
  <time dateTime={new Date(at).toISOString()} title={exactTime(at)} style={{ whiteSpace: 'nowrap' }}>
    {fromNow(at)}
  </time>
);
