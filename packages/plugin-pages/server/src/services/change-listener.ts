import { Ambient, type Core, type McpActionContext, type McpRevalidation } from 'mortise-cms';
import { PAGE, REDIRECT } from '../content-types.ts';
import { linkedPages } from './linked.ts';
import { afterDefaultLocaleChange, afterLocaleChange, LOCALE } from './locales.ts';
import { pageRules } from './page-rules.ts';
import { afterRedirectChange } from './redirects.ts';

export type Touched = Omit<McpRevalidation, 'action'>;

const touchedSoFar = new Ambient<Touched[]>();

/** Collects the cache tags and paths that `work` touches. Only the outermost call reports them. */
async function collectTouched<Result>(
  work: () => Promise<Result>,
  report: (touched: Touched) => unknown,
): Promise<Result> {
  if (touchedSoFar.get()) return work();
  const all: Touched[] = [];
  const result = await touchedSoFar.run(all, work);
  const merged = (key: keyof Touched): string[] => [...new Set(all.flatMap((touched) => touched[key]))];
  if (all.length > 0) await report({ tags: merged('tags'), paths: merged('paths') });
  return result;
}

/** Runs an action's change in a transaction, and reports the cache tags and paths that it touched. */
export const changeLiveSite = <Result>(context: McpActionContext, work: () => Promise<Result>): Promise<Result> =>
  context.strapi.db.transaction(() => collectTouched(work, context.revalidate), { short: true });

/** A change from the panel, REST or a content tool has no action, but the front end must still revalidate. */
function emitRevalidation(strapi: Core.Strapi, touched: Touched): Promise<void> {
  const event: McpRevalidation = { action: 'CHANGE_PAGES', ...touched };
  const onRevalidate = strapi.config.get<((event: McpRevalidation) => unknown) | undefined>('server.mcp.onRevalidate');
  strapi.db.afterCommit(() => onRevalidate?.(event));
  return strapi.service('plugin::webhooks.store').announce('cache.revalidate', event);
}

/** The site's rules run inside each write's transaction, so they hold whatever makes the write. */
export function listenForChanges(strapi: Core.Strapi): void {
  const rules = new Map([
    [PAGE, pageRules()],
    [REDIRECT, afterRedirectChange],
    [LOCALE, afterLocaleChange],
  ]);
  const pagesShowing = linkedPages(strapi);
  const reporting = (work: () => Promise<Touched | undefined>): Promise<void> =>
    collectTouched(
      async () => {
        const touched = await work();
        if (touched) touchedSoFar.get()?.push(touched);
      },
      (touched) => emitRevalidation(strapi, touched),
    );
  strapi.content.onChange(
    (change) => {
      const apply = rules.get(change.model.uid);
      // An import brings a whole site, a row at a time and in any order.
      if (!apply || change.action === 'import') return undefined;
      return reporting(async () => {
        const touched = await apply(strapi, change);
        // Visitors see nothing of a staged change. Its merge comes through here again.
        return change.changeSet === undefined ? touched : undefined;
      });
    },
    { staged: true },
  );
  strapi.content.onChange((change) => {
    const found = pagesShowing(change);
    return found && reporting(() => found);
  });
  strapi
    .service('plugin::i18n.locales')
    .onDefaultChange((former: string) => reporting(() => afterDefaultLocaleChange(strapi, former)));
}
