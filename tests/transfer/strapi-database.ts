// Gives the database that Strapi made as a SQLite file, or copies it to PostgreSQL with the column types it has there.
import fs from 'node:fs';
import { gunzipSync } from 'node:zlib';
import BetterSqlite from 'better-sqlite3';
import pg from 'pg';

const fixture = (name) => gunzipSync(fs.readFileSync(new URL(`fixtures/${name}`, import.meta.url)));

export const STRAPI_SQLITE = fixture('strapi.sqlite.gz');
export const recorded = JSON.parse(fixture('strapi-site.json.gz').toString());

export function writeSqlite(path, sql = '') {
  fs.writeFileSync(path, STRAPI_SQLITE);
  new BetterSqlite(path).exec(sql).close();
  return path;
}

const POSTGRES_TYPES = { datetime: 'timestamp(6)', json: 'jsonb', float: 'double precision', time: 'time(3)' };

export async function copyToPostgres(url, schema) {
  const sqlite = new BetterSqlite(STRAPI_SQLITE);
  const client = new pg.Client(url);
  const statements = [`create schema ${schema}`];
  for (const table of sqlite.prepare("select name from sqlite_master where type = 'table'").pluck().all().map(String)) {
    const columns = sqlite.prepare('select name, lower(type) as type from pragma_table_info(?)').all(table);
    const definitions = columns.map(({ name, type }) => `"${name}" ${POSTGRES_TYPES[type] ?? (type || 'text')}`);
    statements.push(`create table ${schema}."${table}" (${definitions.join()})`);
    const literal = (value, index) => {
      if (value === null) return 'null';
      // Strapi writes the time of its process's zone.
      if (columns[index].type === 'datetime') {
        const moment = new Date(Number(value));
        return `'${new Date(moment.getTime() - moment.getTimezoneOffset() * 60_000).toISOString()}'`;
      }
      return client.escapeLiteral(String(value));
    };
    for (const row of sqlite.prepare(`select * from "${table}"`).safeIntegers().raw().all())
      statements.push(`insert into ${schema}."${table}" values (${row.map(literal).join()})`);
  }
  sqlite.close();
  await client.connect();
  await client.query(statements.join(';')).finally(() => client.end());
  return `${url}?schema=${schema}`;
}
