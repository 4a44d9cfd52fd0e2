import { errors, SECOND_MS } from 'mortise-cms/internal';
import { changeSetsOf } from '../../change-sets/index.ts';
import { panelAddress } from '../address.ts';
import type { PanelRequest } from '../route.ts';
import { sessionIdOf } from '../session/cookie.ts';
import { KEY_LIFE_SECONDS, signDraftKey } from './draft-keys.ts';
import { previewSettings, type PreviewParams } from './settings.ts';

const WARNINGS = {
  noKey: 'You may not read all that this change set changes, so the preview shows the site without it.',
  unused: 'The preview shows the site without this change set, because its address does not carry the changeSetKey.',
};

interface PreviewTarget extends Pick<PreviewParams, 'documentId' | 'locale' | 'status'> {
  uid: string;
  changeSet?: number;
  /** Shows the set as a merge with `publish` would leave it. */
  publish?: boolean;
}

export interface SiteAddress {
  /** A document that has no page has no address. */
  url?: string;
  /** The site must be loaded anew when this changes, which it also does well before the key in `url` expires. */
  page?: string;
  warning?: string;
}

async function askHandler({ strapi }: PanelRequest, uid: string, params: PreviewParams): Promise<string | undefined> {
  try {
    const given = await previewSettings(strapi).handler?.(uid, params);
    const url = given ? new URL(given as string, panelAddress(strapi).url) : undefined;
    if (url && !/^https?:$/.test(url.protocol)) throw new Error('Its address must start with http: or https:.');
    return url?.href;
  } catch (error) {
    strapi.log.error(`The handler of admin.preview failed for ${uid}: ${String(error)}`);
    throw new errors.ApplicationError('The preview has no address. The server’s log says why.');
  }
}

/** Asks the app where its site shows a document. Check first that the admin may read the document. */
export async function siteAddressOf(request: PanelRequest, target: PreviewTarget): Promise<SiteAddress> {
  const { strapi, caller } = request;
  const { uid, documentId, locale, changeSet, publish } = target;
  const { changeSets } = strapi.content;
  const keys = changeSet ? await changeSets.run(null, () => changeSetsOf(strapi).previewKeys(caller, changeSet)) : {};
  const changeSetKey = publish ? keys.previewKeyWithPublish : keys.previewKey;
  const session = sessionIdOf(strapi, request.ctx);
  const previewKey = await signDraftKey(strapi, session);
  const status = strapi.content.model(uid).draftAndPublish ? target.status : 'published';
  const ask = (): Promise<string | undefined> =>
    askHandler(request, uid, { documentId, locale, status, previewKey, changeSetKey });
  const url = await (changeSet ? changeSets.run(changeSet, ask, { readOnly: true, publish }) : ask());
  if (!url) return {};
  const period = Math.floor(Date.now() / ((KEY_LIFE_SECONDS / 2) * SECOND_MS));
  const page = [url.replaceAll(previewKey, '').replaceAll(changeSetKey ?? '', ''), changeSet, session, period].join(
    ' ',
  );
  if (!changeSet || (changeSetKey && url.includes(changeSetKey))) return { url, page };
  return { url, page, warning: changeSetKey ? WARNINGS.unused : WARNINGS.noKey };
}
