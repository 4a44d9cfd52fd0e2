import { isDeepStrictEqual } from 'node:util';
import { errors } from '../../utils/index.ts';
import { quoted } from '../archive/limits.ts';
import { noteStrapiSender } from '../members.ts';
import type { Setting, Webhook, WebhookStore } from '../site.ts';
import { sourceName, type ImportJob } from './job.ts';
import type { Configuration } from './records.ts';

const DEFAULT_LOCALE_KEY = 'plugin_i18n_default_locale';
/** Strapi describes its own database under these keys. */
const BOOKKEEPING = /^strapi_/;

type ArchivedWebhook = Extract<Configuration, { type: 'webhook' }>['value'];

function* configurationOf({ scratch }: ImportJob): Generator<Configuration> {
  for (const { text } of scratch.each<{ text: string }>('select text from configuration order by rowid'))
    yield JSON.parse(text) as Configuration;
}

export function archivedDefaultLocale(job: ImportJob): string | undefined {
  for (const { type, value } of configurationOf(job))
    if (type === 'core-store' && value.key === DEFAULT_LOCALE_KEY && typeof value.value === 'string')
      return value.value;
  return undefined;
}

function webhookOf({ name, url, headers, events, contentTypeEvents, enabled }: ArchivedWebhook): Webhook {
  return {
    name: name ?? url,
    url,
    headers: headers ?? {},
    events: events ?? [],
    contentTypeEvents: contentTypeEvents ?? {},
    isEnabled: enabled === true,
  };
}

/** A webhook with the same name and URL is changed in place, so that it keeps its signing secret. */
async function replaceWebhooks(job: ImportJob, store: WebhookStore): Promise<void> {
  const replaced = new Set(await store.findWebhooks());
  for (const { type, value } of configurationOf(job)) {
    if (type !== 'webhook') continue;
    const webhook = webhookOf(value);
    const existing = [...replaced].find(({ name, url }) => name === webhook.name && url === webhook.url);
    try {
      await (existing ? store.updateWebhook(existing.id, webhook) : store.createWebhook(webhook));
      job.report.count('webhooks');
    } catch (error) {
      if (!(error instanceof errors.ValidationError)) throw error;
      job.report.note(`Skipped the webhook ${quoted(webhook.name)}: ${error.message.replace(/\.$/, '')}`);
    }
    if (existing) replaced.delete(existing);
  }
  for (const { id, name } of job.merge ? [] : replaced) {
    await store.deleteWebhook(id);
    job.report.note(`Removed the webhook ${quoted(name)}, which ${sourceName(job)} does not have`);
  }
}

const addressOf = ({ key, environment, tag }: Setting): string => JSON.stringify([key, environment, tag]);

/**
 * Webhooks are replaced, unless the import is a merge. Settings have no revisions, so those that the archive does not
 * name are kept. A merge keeps all of the site's, since they say who may register and how members sign in.
 */
export async function importConfiguration(job: ImportJob): Promise<void> {
  const { site, report, scratch } = job;
  // Every site has settings, so an archive without any was exported without its configuration.
  if (!scratch.get('select 1 from configuration')) return;
  if (site.webhooks) await replaceWebhooks(job, site.webhooks);
  const kept = new Map((job.merge ? await site.settings.entries() : []).map((one) => [addressOf(one), one.value]));
  for (const { type, value } of configurationOf(job)) {
    if (type === 'webhook' && !site.webhooks) report.note('Skipped webhooks, since that plugin is off');
    if (type !== 'core-store' || BOOKKEEPING.test(value.key) || value.key === DEFAULT_LOCALE_KEY) continue;
    const { key, environment, tag } = value;
    const setting = { key, environment: environment ?? '', tag: tag ?? '', value: value.value };
    if (!kept.has(addressOf(setting))) {
      await site.settings.set(setting);
      report.count('settings');
      noteStrapiSender(report, setting);
    } else if (!isDeepStrictEqual(kept.get(addressOf(setting)), setting.value))
      report.note(`Kept this site's setting ${quoted(key)}, which differs in the archive`);
  }
}

/** The default must be one of the locales, whichever of the two was imported. */
export async function applyDefaultLocale({ site, report }: ImportJob, wanted: string): Promise<void> {
  const { codes, default: current } = await site.content.locales();
  const code = [wanted, current].find((candidate) => codes.includes(candidate)) ?? codes[0]!;
  if (code !== wanted) report.note(`The default locale is "${code}", since there is no locale ${quoted(wanted)}`);
  if (code !== current) await site.setDefaultLocale(code);
}
