import { Box, Text } from '@mantine/core';
import { Languages } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { api } from '../../../api/client.ts';
import { useAction } from '../../../api/queries.ts';
import { confirm } from '../../../ui/confirm.tsx';
import classes from '../content.module.css';
import { editedFields } from '../draft/use-draft.ts';
import { copyOf, isSame, toForm } from '../draft/values.ts';
import { DOCUMENT, documentParams, labelOf, listed, screenOf, StatusTag } from '../naming.tsx';
import { Action, type SidebarProps } from './action.tsx';

export function Locales({ type, latest, draft }: SidebarProps): ReactNode {
  const { documentId, locale, locales, saved, can, fields } = latest;
  const translate = useAction(
    (from: string) => api.get(DOCUMENT, { ...documentParams(type.uid, documentId), locale: from }),
    {
      onSuccess(other) {
        const own = fields.filter(({ shared }) => !shared);
        // A link between localized types stays within one locale.
        const copied = copyOf(own, toForm(other.fields, other.values), ({ link }) => !link!.localized);
        const fill = (): void => draft.update(({ values }) => ({ values: { ...values, ...copied } }));
        const typed = editedFields(draft).filter((name) => name in copied && !isSame(copied[name], draft.values[name]));
        if (typed.length === 0) return fill();
        const message = `It overwrites what you have typed in ${listed(typed.map(labelOf))}.`;
        confirm({ title: 'Replace your translation?', message, verb: 'Replace', onConfirm: fill });
      },
    },
  );
  const sources = saved || !can.save ? [] : type.locales.filter(({ code }) => locales[code]);
  return (
    <Box className="card" p={6} component="nav" aria-label="Locales">
      {type.locales.map(({ code, name }) => (
        <Link
          key={code}
          className={classes.entry}
          aria-current={code === locale}
          to={screenOf(type.uid, type.isSingle ? '' : (documentId ?? 'new'), code)}
        >
          <span>{name}</span>
          {locales[code] ? (
            <StatusTag status={locales[code]} />
          ) : (
            <Text size="xs" c="dimmed" px={8}>
              Not written
            </Text>
          )}
        </Link>
      ))}
      {sources.map(({ code, name }) => (
        <Action key={code} icon={Languages} onClick={() => translate.mutate(code)}>
          Fill in from {name}
        </Action>
      ))}
    </Box>
  );
}
