// `mortise check` in a Strapi app. The app is loaded on a scratch database, and loading goes on after each problem.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isStrapiDatabase, type DatabaseConfig } from '../../database/index.ts';
import { planContentTypes, type Core } from '../../host/index.ts';
import { assertSecrets, type Config } from '../../kernel/index.ts';
import type { McpFinding as Finding } from '../../mcp/index.ts';
import { createMortise } from '../../mortise/index.ts';
import { messageOf, redactText } from '../../utils/index.ts';
import { scanCode } from './scan-code.ts';

type Report = (error: unknown) => void;

const STRAPI_DATABASE =
  'config/database: Strapi made this database, and Mortise needs one of its own. Name an empty one, then run ' +
  '"mortise import --from-strapi" with the file or URL of this one.';

/** Messages of a start name their file first, after the phase if they come from a plugin or the app. */
function findingOf(level: Finding['level'], cause: unknown): Finding {
  const message = redactText(messageOf(cause), Infinity);
  const text = message.replace(/^The (app|plugin "[^"]*") failed during \w+: (?=\S+[:,] )/, '');
  const [, about = 'The app', problem = text] = /^([^]{1,200}?): ([^]*)$/.exec(text) ?? [];
  return { level, about, problem };
}

/** The schemas are refused at their first mistake, so each attribute that is named is taken out to find the next. */
async function checkSchemas(strapi: Core.Strapi, report: Report): Promise<boolean> {
  for (;;) {
    const error = await planContentTypes(strapi, []).then(
      () => undefined,
      (cause: Error) => cause,
    );
    if (!error) return true;
    report(error);
    const schema = Object.values({ ...strapi.contentTypes, ...strapi.components }).find(({ file }) =>
      error.message.startsWith(file),
    );
    const quoted = [...error.message.matchAll(/"([^"]+)"/g)].map(([, name]) => name!);
    const name = quoted.find((each) => schema && Object.hasOwn(schema.attributes, each));
    if (!schema || !name) return false;
    delete schema.attributes[name];
  }
}

async function checkLoading(strapi: Core.Strapi, bootstrap: boolean, report: Report): Promise<Finding[]> {
  await strapi.register();
  const areSchemasUsable = await checkSchemas(strapi, report);
  if (areSchemasUsable && bootstrap) return (await strapi.load()).ai.mcp.check();
  if (areSchemasUsable) await strapi.prepare().catch(report);
  await (strapi.server as unknown as { prepare(): Promise<void> }).prepare();
  return [];
}

export async function checkStrapiApp(bootstrap: boolean): Promise<Finding[]> {
  const scratch = mkdtempSync(join(tmpdir(), 'mortise-check-'));
  const findings: Finding[] = [];
  const report: Report = (error) => void findings.push(findingOf('error', error));
  let database: DatabaseConfig | undefined;

  function configure(config: Config): void {
    database = config.get('database.connection');
    config.set('database.connection', { client: 'sqlite', connection: { filename: join(scratch, 'data.db') } });
    // Migrations are written for the app's own database and data.
    config.set('database.settings.runMigrations', false);
    mkdirSync(join(scratch, 'public'));
    config.set('server.dirs.public', join(scratch, 'public'));
  }

  const strapi = createMortise({ quiet: true, configure, onProblem: report });
  strapi.log.warn = (message: unknown) => void findings.push(findingOf('warning', message));
  try {
    findings.push(...((await checkLoading(strapi, bootstrap, report).catch(report)) ?? []));
    strapi.attempt(() => assertSecrets(strapi.config));
    await strapi.attempt(async () => {
      if (database && (await isStrapiDatabase(database, { appDir: strapi.dirs.app.root, log: strapi.log })))
        throw new Error(STRAPI_DATABASE);
    });
    findings.push(...scanCode(strapi));
    const distinct = new Map(findings.map((finding) => [JSON.stringify(finding), finding]));
    return [...distinct.values()].sort((one, other) => one.level.localeCompare(other.level));
  } finally {
    // A destroy hook may fail only because its bootstrap never ran.
    strapi.log.level = 'silent';
    await strapi.destroy();
    rmSync(scratch, { recursive: true, force: true });
  }
}
