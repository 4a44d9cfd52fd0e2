import type { Content, Values } from '../../content/index.ts';
import { quoteName } from '../../database/index.ts';
import { errors, isRecord } from '../../utils/index.ts';
import { lineHandlers, withStaged, type StagedArchive } from '../import/stage-archive.ts';
import type { Report } from '../report.ts';
import type { Scope } from '../scope.ts';
import { addComponentSchemas, Components } from './components.ts';
import { tableName } from './names.ts';
import type { StrapiSource } from './source.ts';
import { decode, parseJson, StrapiTables, type StrapiSchema } from './tables.ts';

type AddLine = (folder: string, value: object, place: string) => void;

const SCHEMAS_KEY = 'strapi_content_types_schema';
const ADMIN_TYPES = ['user', 'role', 'permission', 'api-token', 'api-token-permission'].map((name) => `admin::${name}`);
/** These tables describe the database, hold sessions, or belong to rows whose loss is reported by itself. */
const NOT_WORTH_A_NOTE = /^sqlite_|^strapi_(migrations_internal|sessions|ai_.*|transfer_token_.*)$/;

/** Stages the settings and webhooks, and gives the schemas that Strapi stored at its last start. */
async function stageConfiguration(tables: StrapiTables, add: AddLine): Promise<Record<string, StrapiSchema>> {
  let schemas: unknown;
  for await (const { key, value, environment, tag } of tables.rows('strapi_core_store_settings')) {
    const setting = { key, environment, tag, value: parseSetting(value) };
    if (key === SCHEMAS_KEY) schemas = setting.value;
    else add('configuration', { type: 'core-store', value: setting }, `the setting ${String(key)}`);
  }
  for await (const { id, name, url, headers, events, content_type_events, enabled } of tables.rows('strapi_webhooks')) {
    const lists = {
      headers: parseJson(headers),
      events: parseJson(events),
      contentTypeEvents: parseJson(content_type_events),
    };
    const value = { name, url, ...lists, enabled: decode('boolean', enabled) };
    add('configuration', { type: 'webhook', value }, `the webhook ${String(id)}`);
  }
  if (isRecord(schemas)) return schemas as Record<string, StrapiSchema>;
  throw new errors.ValidationError("Strapi's database holds no schemas. Start Strapi on it once, and try again.");
}

function parseSetting(value: unknown): unknown {
  try {
    return JSON.parse(value as string);
  } catch {
    return value;
  }
}

/** Admins, roles and tokens are few, so they are held in memory. Each relation becomes a list of ids. */
async function readAdminEntries(tables: StrapiTables, schema: StrapiSchema): Promise<Values[]> {
  const entries = new Map<unknown, Values>();
  for await (const [{ id, document_id: documentId }, values] of tables.entries(schema))
    entries.set(id, { id, documentId, ...values });
  for await (const { left, right } of tables.links(schema)) {
    const entry = entries.get(left.ref);
    if (entry) ((entry[left.field] ??= []) as unknown[]).push(right.ref);
  }
  return [...entries.values()];
}

async function noteUnreadTables(tables: StrapiTables, report: Report): Promise<void> {
  const ofSchemas = new Set<string>();
  for await (const { schema } of tables.rows('strapi_database_schema'))
    for (const { name } of (parseJson(schema) as { tables?: { name: string }[] }).tables ?? []) ofSchemas.add(name);
  for (const table of tables.unread) {
    if (NOT_WORTH_A_NOTE.test(table)) continue;
    if (!ofSchemas.has(table))
      report.note(
        `The table ${table} belongs to no schema, and was not copied. If the app uses it, make it in a new migration and copy its rows`,
      );
    else
      for await (const { total } of tables.source.select(`select count(*) as total from ${quoteName(table)}`))
        report.note(`Left the rows of the table ${table} behind, since Mortise has no place for them`, Number(total));
  }
}

async function stage(
  staged: StagedArchive,
  source: StrapiSource,
  content: Content,
  scope: Scope,
  report: Report,
): Promise<void> {
  const handlers = lineHandlers(staged);
  const add: AddLine = (folder, value, place) => handlers[folder]!({ text: JSON.stringify(value), value, place });
  const advance = report.step("Reading Strapi's database");
  const tables = new StrapiTables(source);
  const components = new Components(tables, staged.scratch);

  const stored = await stageConfiguration(tables, add);
  for (const [uid, schema] of Object.entries(stored))
    tables.schemas.set(uid, { ...schema, uid, modelName: schema.modelName ?? uid.split(/::|\./).at(-1) });
  const types = [...tables.schemas.values()].filter(({ uid }) => !uid.startsWith('admin::'));
  const imported = types.filter(({ uid }) => scope.covers(uid) && content.models.has(uid));
  for (const schema of imported) addComponentSchemas(tables, content.models, schema);
  // A component that is newer than the database has no table, and no entry holds it.
  const parts = [...tables.schemas.values()].filter(
    ({ uid, collectionName }) => !(uid in stored) && source.tables.has(tableName(collectionName)),
  );

  for (const schema of [...types, ...parts]) add('schemas', schema, `the schema of ${schema.uid}`);
  for (const schema of parts) await components.read(schema, advance);
  for (const schema of [...imported, ...parts]) await components.readPlacements(schema);
  for (const schema of types)
    for await (const [row, values] of tables.entries(schema)) {
      const id = row.id as number;
      const system = { documentId: row.document_id, createdBy: row.created_by_id, updatedBy: row.updated_by_id };
      const data = { ...system, ...values, ...components.heldBy(schema, id) };
      add('entities', { type: schema.uid, id, data }, `the row ${id} of ${schema.uid}`);
      advance(1);
    }
  for (const schema of [...types, ...parts].filter(({ uid }) => content.models.has(uid)))
    for await (const link of tables.links(schema)) {
      add('links', link, `a link of ${schema.uid}.${link.left.field}`);
      advance(1);
    }

  staged.exportedTypes = types.map(({ uid }) => uid);
  staged.adminEntries = new Map();
  for (const schema of ADMIN_TYPES.flatMap((uid) => tables.schemas.get(uid) ?? []))
    staged.adminEntries.set(schema.uid, await readAdminEntries(tables, schema));
  staged.migrations = [];
  for await (const { name } of tables.rows('strapi_migrations')) staged.migrations.push(name as string);

  if (types.every(({ uid }) => scope.covers(uid))) await noteUnreadTables(tables, report);
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  if (source.hasLocalTimes && timeZone !== 'UTC')
    report.note(`Times were read in the zone ${timeZone}. If Strapi ran in another, set TZ to it and import again`);
}

/** Stages Strapi's database as if it were its export, with what an export leaves out, and closes it before `work`. */
export function withStagedDatabase(
  source: StrapiSource,
  content: Content,
  scope: Scope,
  report: Report,
  work: (staged: StagedArchive) => Promise<void>,
): Promise<void> {
  return withStaged((staged) => stage(staged, source, content, scope, report).then(() => source.close()), work);
}
