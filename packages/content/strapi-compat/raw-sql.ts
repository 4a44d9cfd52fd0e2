// An app's SQL was written for Strapi's tables. It can read their link tables, and is told what to write for the rest.
import snakeCase from 'lodash/snakeCase.js';
import type { RawSqlAdapter } from '../../database/index.ts';
import type { Engine } from '../engine.ts';
import type { Model } from '../schema/model.ts';
import { linkViews } from './link-views.ts';

const MISSING_TABLE = /no such table: (?:\w+\.)?(\w+)|^relation "(?:\w+\.)?(\w+)" does not exist/;
const MISSING_COLUMN = /(?:no such column:|no column named|^column) "?(?:\w+\.)?(\w+)/;
const STATEMENT_START =
  /^((?:\s|--.*\n|\/\*[^]*?\*\/)*)(?:(with(?:\s+recursive)?)\b|(?=select|insert|update|delete|\())/i;

const TABLE_ADVICE: [RegExp, string][] = [
  [
    /^admin_|^strapi_(api|transfer)_token/,
    `Read admins and roles with strapi.db.query('admin::user') and 'admin::role'.`,
  ],
  [
    /_cmps$|^components_/,
    `Components are JSON in their document's row, in the column of their attribute. Use strapi.documents(uid) with "populate" or "filters".`,
  ],
  [
    /_(lnk|mph)$/,
    'A link table can only be read, by its name without a schema, and only if its relation is in the schemas. ' +
      'Change links with strapi.documents(uid).update({ documentId, data: { relation: { connect, disconnect } } }).',
  ],
  [/^strapi_core_store_settings$/, 'Use strapi.store().'],
];

function adviceFor(message: string, named: readonly Model[]): string | undefined {
  const table = MISSING_TABLE.exec(message)?.slice(1).find(Boolean);
  const advice = table && TABLE_ADVICE.find(([pattern]) => pattern.test(table))?.[1];
  if (advice) return `Mortise stores Strapi's "${table}" differently. ${advice}`;
  const [model] = named;
  if (model && /not.null.*constraint/i.test(message))
    return `A row of "${model.table}" needs more than SQL gives it. Add it with strapi.db.query('${model.uid}').create({ data }).`;
  const column = MISSING_COLUMN.exec(message)?.[1];
  for (const field of named.flatMap(({ declared }) => declared)) {
    if (snakeCase(field.name) === column && field.column !== column)
      return `In Mortise, the column of "${field.name}" is "${field.column}". Write that instead.`;
    const isLinkColumn =
      field.kind === 'morph' ? /^target_(id|type)$/.test(column ?? '') : `${field.column}_id` === column;
    if (isLinkColumn && field.kind !== 'scalar')
      return `Mortise keeps no row id for "${field.name}". Use strapi.db.query('${field.parent.uid}') with "populate".`;
  }
  return undefined;
}

export function rawSqlAdapter({ db, models }: Engine): RawSqlAdapter {
  const types = (): Model[] => [...models.values()].filter(({ kind }) => kind !== 'component');
  let views = new Map<string, string>();
  return {
    /** The views are common table expressions, since real ones would stand in the way of schema changes and backups. */
    rewrite(sql) {
      if (views.size === 0) views = linkViews(types(), db.dialect);
      const names = [...new Set(sql.match(/\w+/g))].filter((word) => views.has(word));
      if (names.length === 0) return sql;
      const added = names.map((name) => `"${name}" as not materialized (${views.get(name)})`).join(', ');
      return sql.replace(STATEMENT_START, (_all, comments: string, own?: string) =>
        own ? `${comments}${own} ${added},` : `${comments}with ${added} `,
      );
    },
    advise(sql, message) {
      const words = new Set(sql.match(/[\w-]+/g));
      return adviceFor(
        message,
        types().filter(({ table }) => words.has(table)),
      );
    },
  };
}
