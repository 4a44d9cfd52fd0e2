import type { ReactNode } from 'react';
import { labelOf } from '../screens/content/naming.tsx';
import classes from './difference.module.css';
import { Picture } from './picture.tsx';

const isRecord = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

function Value({ value }: { value: unknown }): ReactNode {
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (!isRecord(value))
    return <div className={classes.text}>{String((value as string | number | null) ?? '') || '–'}</div>;
  if (Array.isArray(value))
    return (
      <ul className={classes.entries}>
        {value.map((item, index) => (
          <li key={index} className={isRecord(item) ? classes.item : undefined}>
            <Value value={item} />
          </li>
        ))}
      </ul>
    );
  const { url, mime } = value;
  return (
    <>
      {typeof url === 'string' && /^\/\w/.test(url) && typeof mime === 'string' && <Picture url={url} mime={mime} />}
      <dl className={classes.fields}>
        {Object.entries(value).map(([name, member]) => (
          <div key={name}>
            <dt title={name}>{labelOf(name)}</dt>
            <dd>
              <Value value={member} />
            </dd>
          </div>
        ))}
      </dl>
    </>
  );
}

/** Shows any JSON value as labelled rows, for people who do not read JSON. */
export const ValueList = ({ value }: { value: unknown }): ReactNode => (
  <div className={classes.difference}>
    <Value value={value} />
  </div>
);
