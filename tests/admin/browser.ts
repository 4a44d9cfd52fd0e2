import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { chromium } from 'playwright-core';
import { until } from '../support/app.ts';
import { defaultDialect } from '../support/databases.ts';

const AXE = fs.readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
const OFFLINE = ['quic', 'background-networking', 'component-update', 'sync', 'gpu'].map((name) => `--disable-${name}`);

export const DESKTOP = { width: 1360, height: 860 };
export const PHONE = { width: 390, height: 844 };

export function launchBrowser() {
  const onPath = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, 'chromium'));
  const executablePath = process.env.CHROMIUM ?? onPath.find((file) => fs.existsSync(file));
  if (!executablePath) throw new Error('Install chromium, or set CHROMIUM to the path of a Chrome or Chromium.');
  return chromium.launch({ executablePath, args: OFFLINE });
}

/**
 * A tab, signed in as `client` if one is given. `page.faults` collects uncaught errors, breaches of the content security
 * policy, dialogs that a script opened and requests to other hosts.
 */
export async function openPanel(browser, app, { client, ...options } = {}) {
  const context = await browser.newContext({
    baseURL: `${app.url}/admin/`,
    viewport: DESKTOP,
    reducedMotion: 'reduce',
    locale: 'en-GB',
    ...options,
  });
  context.setDefaultTimeout(20_000);
  const [name, value] = client?.cookie.split('=') ?? [];
  if (client) await context.addCookies([{ name, value, url: `${app.url}/admin/` }]);
  const page = await context.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()));
  page.on(
    'request',
    (sent) => sent.url().startsWith('http') && !sent.url().startsWith(app.url) && faults.push(sent.url()),
  );
  page.on('dialog', (dialog) => {
    if (dialog.type() !== 'beforeunload') faults.push(`A dialog said: ${dialog.message()}`);
    return dialog.accept();
  });
  return Object.assign(page, { faults });
}

async function settled(page) {
  await page.locator('h1').first().waitFor();
  await until(() =>
    page.evaluate(`!document.querySelector('[aria-label="Loading"]') && document.fonts.status === 'loaded'
    && document.getAnimations().every(({ playState }) => playState !== 'running')`),
  );
}

/**
 * What is wrong with the screen as it stands: axe's serious findings in both themes, sideways scrolling on a phone, and
 * `page.faults`. With SCREENSHOTS set to a folder, it also saves a picture of each look there.
 */
export async function faultsOf(page, name) {
  // How a screen looks does not depend on the database, so the run on SQLite checks that for both.
  if (defaultDialect !== 'sqlite') return page.faults.splice(0);
  const found = [];
  const looks = { phone: ['light', PHONE], dark: ['dark', DESKTOP], light: ['light', DESKTOP] } as const;
  await page.evaluate(AXE);
  for (const [look, [colorScheme, viewport]] of Object.entries(looks)) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    await page.locator(`html[data-mantine-color-scheme="${colorScheme}"]`).waitFor();
    await settled(page);
    const { violations } = await page.evaluate(`axe.run({ resultTypes: ['violations'] })`);
    for (const { id, impact, nodes } of violations)
      if (['serious', 'critical'].includes(impact))
        found.push(`${name}, ${look}: ${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`);
    if (await page.evaluate('document.documentElement.scrollWidth > innerWidth'))
      found.push(`${name}, ${look}: the page scrolls sideways`);
    if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${look}.png` });
  }
  return [...found, ...page.faults.splice(0)];
}

/** Runs in the page. Lists the controls of the top dialog, or else of the page, that the focus has not been on. */
function missedControls(reached) {
  const root = [...document.querySelectorAll('[role=dialog]')].at(-1) ?? document.body;
  const CONTROL = 'a[href], button, input, select, textarea, summary, [contenteditable=true], [role=button]';
  // Arrow keys move inside these groups, and a field's own buttons repeat what its keys do.
  const GROUP = '[role=tablist], [role=radiogroup], [role=toolbar], .mantine-Input-wrapper';
  const isPointed = (element) => getComputedStyle(element).cursor === 'pointer';
  const looksClickable = (element) =>
    isPointed(element) &&
    !isPointed(element.parentElement) &&
    !element.closest(`${CONTROL}, label, [class*=labelWrapper]`);
  const isReached = (element) => reached.some((each) => (element.closest(GROUP) ?? element).contains(each));
  return [...root.querySelectorAll('*')]
    .filter((element) => element.matches(CONTROL) || looksClickable(element))
    .filter((element) => element.checkVisibility({ visibilityProperty: true }))
    .filter((element) => !element.matches(':disabled') && !isReached(element))
    .map((element) => element.outerHTML.slice(0, 200));
}

/** Presses Tab until the focus comes round, and lists the controls that it never reached. */
export async function unreachableControls(page) {
  await settled(page);
  const reached = await page.evaluateHandle(() => {
    const elements = [document.activeElement].filter((element) => element !== document.body);
    document.addEventListener('focusin', ({ target }) => elements.push(target));
    return elements;
  });
  const hasComeRound = (elements) => elements.length > new Set(elements).size + 2;
  for (let round = 0; round < 40 && !(await reached.evaluate(hasComeRound)); round++)
    for (let press = 0; press < 10; press++) await page.keyboard.press('Tab');
  return reached.evaluate(missedControls);
}
