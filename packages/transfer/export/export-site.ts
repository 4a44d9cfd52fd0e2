import { FILE_UID, type Model, type Values } from '../../content/index.ts';
import { addJson, addLines, writeArchive, type Destination } from '../archive/write.ts';
import type { Report } from '../report.ts';
import { checkScope, type Scope } from '../scope.ts';
import { Scratch } from '../scratch.ts';
import type { Site } from '../site.ts';
import { addAssets, ASSET_TABLES, collectFile } from './assets.ts';
import { entityData } from './entities.ts';
import { LINK_FOLDERS, LINK_TABLES, LinkCollector } from './links.ts';

/** The release whose format this is. */
const STRAPI_VERSION = '5.61.0';

const SCHEMA_KEYS =
  'collectionName info options pluginOptions attributes kind modelType modelName uid plugin globalId'.split(' ');

/** Strapi compares schemas key by key before it imports, so what it adds to its own is added here. */
function schemaLine({ schema, kind }: Model): Values {
  const line = Object.fromEntries(Object.entries(schema).filter(([key]) => SCHEMA_KEYS.includes(key)));
  if (kind === 'component')
    return Object.keys(schema.options ?? {}).length > 0 ? line : { ...line, options: undefined };
  const joinColumn = { name: 'document_id', referencedColumn: 'document_id', referencedTable: schema.collectionName };
  const localizations = { ...schema.attributes.localizations, unstable_virtual: true, joinColumn };
  return { ...line, attributes: { ...schema.attributes, localizations } };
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
          links.expect(field, await content.storage.linkTimes(field, rows));
      for (const row of rows) {
        links.addRow(model, row);
        yield { type: model.uid, id: row.id, data: entityData(model, row, links) };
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
