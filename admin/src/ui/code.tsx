import { ActionIcon, CopyButton } from '@mantine/core';
import { Check, Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import classes from './code.module.css';

export const asText = (value: unknown): string =>
  typeof value === 'string' ? value : (JSON.stringify(value, null, 2) ?? '');

/**
 * Shows text, or any other value as JSON. Browsers have no clipboard over plain HTTP, so it has no copy button there.
 */
export function CodeBlock({ label, value }: { label: string; value: unknown }): ReactNode {
  const text = asText(value);
  return (
    <div className={classes.block}>
      <pre className="mono" role="group" aria-label={label} tabIndex={0}>
        {text}
      </pre>
      {isSecureContext && (
        <CopyButton value={text}>
          {({ copied, copy }) => (
            <ActionIcon variant="default" aria-label={copied ? 'Copied' : `Copy: ${label}`} onClick={copy}>
              {copied ? <Check size={15} /> : <Copy size={15} />}
            </ActionIcon>
          )}
        </CopyButton>
      )}
    </div>
  );
}
