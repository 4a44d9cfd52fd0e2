import { FILE_UID, itemsOf, modelOfItem, type Model, type Values, type StoredRow } from '../../content/index.ts';
import { addJson, addLines, writeArchive, type Destination, type AddFile } from '../archive/write.ts';
import type { Report } from '../report.ts';
import { checkScope, type Scope } from '../scope.ts';
import { Scratch } from '../scratch.ts';
import type { Site } from '../site.ts';
import { errors, STRAPI_VERSION } from '../../utils/index.ts';
import { quoted } from '../archive/limits.ts';
import { fileNameOf, objectsOf, readIfPresent, readRetained } from '../file-objects.ts';
import { withoutResetCode } from '../members.ts';
import { LINK_FOLDERS, LINK_TABLES, LinkCollector } from './links.ts';

const hasLinks = (model: Model): boolean => model.declared.some(({ kind }) => kind === 'relation' || kind === 'morph');

/** Gives a row or component without its links, which go to the collector. */
function dataOf(model: Model, id: number, values: Values, row: StoredRow, root: Model, links: LinkCollector): Values {
  const data: Values = {};
  for (const field of model.declared) {
    const value = values[field.name] ?? null;
    if (field.kind === 'scalar') data[field.name] = value;
    else if (field.kind === 'relation') links.add(field, id, (value as string[] | null) ?? [], root, row);
    else if (field.kind === 'morph') links.addTyped(field, id, (value as string[] | null) ?? [], root, row);
    else {
      const items = itemsOf(value).flatMap((item) => {
        const component = modelOfItem(field, item);
        if (!component) return [];
        const itemId = hasLinks(component) ? links.uniqueItemId(component, item.id) : item.id;
        const zoneKey = field.zone && { __component: component.uid };
        return { id: itemId, ...zoneKey, ...dataOf(component, itemId, item, row, root, links) };
      });
      data[field.name] = field.many ? items : (items[0] ?? null);
    }
  }
  return data;
}

function entityData(model: Model, row: StoredRow, links: LinkCollector): Values {
  const { documentId, createdAt, updatedAt, publishedAt, locale } = row;
  const fields = dataOf(model, row.id, row, row, model, links);
  if (model.uid === FILE_UID) fields.alternativeTexts ??= undefined;
  return { documentId, ...fields, createdAt, updatedAt, publishedAt, locale: locale || null };
}

const ASSET_TABLES = 'create table files (id integer primary key, row text);';

const collectFile = (scratch: Scratch, row: Values & { id: number }): void =>
  void scratch.run('insert into files values (?, ?)', row.id, JSON.stringify(row));

function* collectedFiles(scratch: Scratch): Generator<Values> {
  const next = (after: number): { id: number; row: string } | undefined =>
    scratch.get('select id, row from files where id > ? order by id limit 1', after);
  for (let file = next(0); file; file = next(file.id)) yield JSON.parse(file.row) as Values;
}

/** Adds the bytes of each collected file and format, after the description that Strapi wants beside them. */
async function addAssets(add: AddFile, scratch: Scratch, site: Site, report: Report): Promise<void> {
  const advance = report.step('Exporting files', { inBytes: true });
  for (const row of collectedFiles(scratch))
    for (const { format, object } of objectsOf(row)) {
      const name = fileNameOf(object);
      if (/[/\\]/.test(name))
        throw new errors.ValidationError(
          `File ${String(row.id)} is stored as ${quoted(name)}, which an archive cannot hold.`,
        );
      const served = await readIfPresent(site.files, { ...object, provider: row.provider as string });
      // An error that comes before the bytes are read still reaches their reader.
      served?.on('error', () => {});
      const retained = await readRetained(site, row, format);
      if (retained) served?.destroy();
      const content = retained ?? served;
      if (!content) {
        report.note('Files and formats whose bytes are missing from storage were exported without them');
        continue;
      }
      // Only reading them tells the size for certain.
      const size = await scratch.keepBytes('current', content);
      const description = format ? { ...object, type: format, id: row.id, mainHash: row.hash } : object;
      await addJson(add, `assets/metadata/${name}.json`, description);
      await add(`assets/uploads/${name}`, size, scratch.bytes('current'));
      report.count('files and formats');
      advance(size);
    }
}

const SCHEMA_KEYS =
  'collectionName info options pluginOptions attributes kind modelType modelName uid plugin globalId'.split(' ');

/** Strapi compares schemas key by key before it imports, so what it adds to its own is added here. */
function schemaLine({ schema, kind }: Model): Values {
  const line = Object.fromEntries(Object.entries(schema).filter(([key]) => SCHEMA_KEYS.includes(key)));
  if (kind === 'component')
    return Object.keys(schema.options ?? {}).length > 0 ? line : { ...line, options: undefined };
  const joinColumn = { name: 'document_id', referencedColumn: 'document_id', referencedTable: schema.collectionName };
  const localizations = { ...schema.attributes.localizations, unstable_virtual: true, joinColumn };
  // Strapi's files have no translations, and it passes over their values.
  const own = schema.uid === FILE_UID ? { alternativeTexts: undefined } : {};
  return { ...line, attributes: { ...schema.attributes, ...own, localizations } };
}

async function* entityLines(
  { content }: Site,
  scope: Scope,
  links: LinkCollector,
  report: Report,
): AsyncGenerator<object> {
  const advance = report.step('Exporting entries');
  for (const model of content.contentTypes().filter(({ uid }) => scope.covers(uid)))
    for await (const rows of content.storage.scan(model)) {
      await content.images.updateRows(model, rows);
      for (const field of model.declared)
        if (field.kind === 'relation' && field.attribute.inversedBy)
          links.setLinkTimes(field, await content.storage.linkTimes(field, rows));
      const baselines = await content.translations.exportBaselines(model, rows);
      for (const row of rows) {
        links.addRow(model, row);
        const data = withoutResetCode(model.uid, entityData(model, row, links));
        // Strapi passes over a key beside `data`.
        yield { type: model.uid, id: row.id, data, translatedFrom: baselines.get(row) };
      }
      report.count(model.uid, rows.length);
      advance(rows.length);
    }
}

async function* configurationLines(site: Site, report: Report): AsyncGenerator<object> {
  for (const { key, environment, tag, value } of await site.settings.entries()) {
    yield {
      type: 'core-store',
      value: { key, value, type: typeof value, environment: environment || null, tag: tag || null },
    };
    report.count('settings');
  }
  for (const { name, url, headers, events, contentTypeEvents, isEnabled } of (await site.webhooks?.findWebhooks()) ??
    []) {
    yield { type: 'webhook', value: { name, url, headers, events, contentTypeEvents, enabled: isEnabled } };
    report.count('webhooks');
  }
}

/** Writes the site as it is at one moment, while it goes on being edited. */
export async function exportSite(site: Site, destination: Destination, scope: Scope, report: Report): Promise<void> {
  const { db, content } = site;
  checkScope(scope, content);
  const scratch = new Scratch(LINK_TABLES + ASSET_TABLES);
  const links = new LinkCollector(scratch, scope);
  try {
    await writeArchive(destination, async (add) => {
      await addJson(add, 'metadata.json', {
        createdAt: new Date().toISOString(),
        strapi: { version: STRAPI_VERSION },
        // Without this list, a type that was left out would look like one that has no entries.
        mortise: {
          contentTypes: content
            .contentTypes()
            .map(({ uid }) => uid)
            .filter((uid) => scope.covers(uid)),
        },
      });
      await addLines(add, 'schemas', [...content.models.values()].map(schemaLine));
      await db.snapshot(async () => {
        await addLines(add, 'entities', entityLines(site, scope, links, report));
        for (const model of links.outsideTypes)
          for await (const rows of content.storage.scan(model)) for (const row of rows) links.addOutsideRow(model, row);
        if (scope.config) await addLines(add, 'configuration', configurationLines(site, report));
        if (!scope.files) return;
        for await (const rows of content.storage.scan(content.model(FILE_UID)))
          for (const row of rows) collectFile(scratch, row);
      });
      for (const folder of LINK_FOLDERS) await addLines(add, folder, links.lines(folder, report));
      await addLines(add, 'outside-entities', links.outsideLines());
      links.noteSkipped(report);
      await addAssets(add, scratch, site, report);
    });
  } finally {
    scratch.close();
  }
}
