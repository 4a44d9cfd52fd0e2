import type { FieldChange, ItemChange, LinkChange, ListEntry } from '#api';
import { Anchor, Text } from '@mantine/core';
import { ArrowRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { labelOf } from '../screens/content/naming.tsx';
import { asText } from './code.tsx';
import classes from './difference.module.css';
import { documentAddress } from './document-address.ts';
import { Subtext } from './facts.tsx';
import { counted, exactTime } from './format.ts';
import { Tag } from './labels.tsx';
import { Picture } from './picture.tsx';
import { TextDifference } from './text-difference.tsx';

type Change<Kind> = Extract<FieldChange, { kind: Kind }>;

const TEXT_TYPES = ['string', 'text', 'richtext', 'blocks', 'json'];
/** An image on another host stays text, since showing it would tell that host who is reviewing. */
const OWN_IMAGE = /!\[([^\]\n]*)\]\(<?(\/[^\s/\\)>][^\s)>]*)/g;

const Muted = ({ children }: { children: ReactNode }): ReactNode => <span className={classes.muted}>{children}</span>;

function spell(type: string, value: unknown): string {
  if (typeof value === 'boolean' && type !== 'json') return value ? 'Yes' : 'No';
  // Markdown spells a space at either end of a line as an entity.
  if (type === 'blocks') return asText(value ?? '').replaceAll('&#32;', ' ');
  return type === 'datetime' && value ? exactTime(value as string) : asText(value ?? '');
}

function Images({ before, after }: { before: string; after: string }): ReactNode {
  const [was, is] = [before, after].map(
    (text) => new Map([...text.matchAll(OWN_IMAGE)].map(([, alt, url]) => [url!, alt])),
  );
  const only = (own: typeof was, other: typeof was, Mark: 'ins' | 'del'): ReactNode[] =>
    [...own!]
      .filter(([url]) => !other!.has(url))
      .map(([url, alt]) => (
        <Mark key={url}>
          <Picture url={url} alt={alt} />
        </Mark>
      ));
  const images = [...only(was, is, 'del'), ...only(is, was, 'ins')];
  return images.length > 0 && <div className={classes.images}>{images}</div>;
}

function Value({ change: { type, ...sides } }: { change: Change<'value'> }): ReactNode {
  const [before, after] = [spell(type, sides.before), spell(type, sides.after)];
  if (TEXT_TYPES.includes(type) && before !== after)
    return (
      <div className={type === 'json' ? 'mono' : undefined}>
        <TextDifference before={before} after={after} />
        {['richtext', 'blocks'].includes(type) && <Images before={before} after={after} />}
      </div>
    );
  // Two values can be spelt alike, as null and an empty text are.
  const [was, is] =
    before === after ? [sides.before, sides.after].map((each) => JSON.stringify(each)) : [before, after];
  return (
    <div className={classes.line}>
      {was && <del>{was}</del>}
      {was && <ArrowRight size={14} aria-label="becomes" />}
      {is ? <ins>{is}</ins> : <Muted>Empty</Muted>}
    </div>
  );
}

function State({ entry: { state, from, to }, isList }: { entry: ListEntry; isList: boolean }): ReactNode {
  if (state === 'moved') return <Tag tone="warn">{`Moved from ${from} to ${to}`}</Tag>;
  if (state === 'removed') return <Tag tone="bad">Removed</Tag>;
  return state === 'added' ? <Tag tone="good">Added</Tag> : isList && <Tag>Edited</Tag>;
}

function LinkEntry({
  link,
  hasNamesake,
  isList,
}: {
  link: LinkChange;
  hasNamesake: boolean;
  isList: boolean;
}): ReactNode {
  const { state, title, file, documentId, locale } = link;
  const Mark = state === 'added' ? 'ins' : state === 'removed' ? 'del' : 'span';
  const to = title && documentAddress(link);
  const name = <Mark>{title ?? 'Something that is deleted, or that you may not read'}</Mark>;
  return (
    <li className={classes.line}>
      {file && <Picture {...file} />}
      {to ? (
        <Anchor component={Link} to={to} inherit c="inherit">
          {name}
        </Anchor>
      ) : (
        name
      )}
      <State entry={link} isList={isList} />
      {hasNamesake && (
        <Muted>{`Same name, different ${file ? 'file' : 'document'} (${[locale, documentId.slice(-6)].filter(Boolean).join(', ')})`}</Muted>
      )}
    </li>
  );
}

function Links({ change: { links, isList, unchanged, notShown } }: { change: Change<'links'> }): ReactNode {
  const hasNamesake = (link: LinkChange): boolean =>
    link.title !== undefined && links.some((other) => other !== link && other.title === link.title);
  return (
    <>
      <ul className={classes.entries}>
        {links.map((link, index) => (
          <LinkEntry key={index} link={link} hasNamesake={hasNamesake(link)} isList={isList} />
        ))}
      </ul>
      {notShown > 0 && <Subtext>and {counted(notShown, 'more changed link')}</Subtext>}
      {unchanged > 0 && <Subtext>{counted(unchanged, 'link')} unchanged</Subtext>}
    </>
  );
}

const Item = ({ item, isList }: { item: ItemChange; isList: boolean }): ReactNode => (
  <li className={classes.item} data-state={item.state}>
    {(isList || item.state !== 'kept') && (
      <div className={classes.line}>
        <b>{isList ? `${item.to ?? item.from}. ${item.component}` : item.component}</b>
        {item.title && <Muted>{item.title}</Muted>}
        <State entry={item} isList={isList} />
      </div>
    )}
    <Fields fields={item.fields} />
  </li>
);

const Items = ({ change: { items, isList, unchanged } }: { change: Change<'items'> }): ReactNode => (
  <>
    <ul className={classes.entries}>
      {items.map((item, index) => (
        <Item key={index} item={item} isList={isList} />
      ))}
    </ul>
    {unchanged > 0 && <Subtext>{counted(unchanged, 'item')} unchanged</Subtext>}
  </>
);

const Fields = ({ fields }: { fields: FieldChange[] }): ReactNode =>
  fields.length > 0 && (
    <dl className={classes.fields}>
      {fields.map((change) => (
        <div key={change.name}>
          <dt>{labelOf(change.name)}</dt>
          <dd>
            {change.kind === 'value' && <Value change={change} />}
            {change.kind === 'links' && <Links change={change} />}
            {change.kind === 'items' && <Items change={change} />}
            {change.kind === 'hidden' && <Muted>You may not read this.</Muted>}
          </dd>
        </div>
      ))}
    </dl>
  );

interface DifferenceProps {
  fields: FieldChange[];
  /** These say what the red and the green stand for, where that is not simply before and after. */
  labels?: readonly [before: string, after: string];
}

/** Shows how the fields of one version of a document changed. The server works that out, within what the admin may read. */
export function Difference({ fields, labels }: DifferenceProps): ReactNode {
  if (fields.length === 0)
    return (
      <Text size="sm" c="dimmed">
        There is no difference to show. Passwords, links to deleted documents and what you may not read are left out.
      </Text>
    );
  return (
    <div className={classes.difference}>
      {labels && (
        <div className={classes.legend}>
          <del>{labels[0]}</del> <ins>{labels[1]}</ins>
        </div>
      )}
      <Fields fields={fields} />
    </div>
  );
}
