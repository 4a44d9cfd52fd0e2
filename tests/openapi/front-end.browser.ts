import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:net';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import sharp from 'sharp';
import { launchBrowser, openPanel } from '../admin/browser.ts';
import { setUpOwner } from '../admin/support.ts';
import { controlsOf } from '../editing/controls.ts';
import { screen } from '../editing/workshop.ts';
import { CHECKOUT, createProject } from '../kit/project.ts';
import { startApp, until } from '../support/app.ts';

const EXAMPLE = path.join(CHECKOUT, 'docs/examples/front-end');

let app, project, server, browser, editor, visitor, ui, origin, token, article;

async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address() as { port: number };
  await once(probe.close(), 'close');
  return port;
}

async function mortise(...args) {
  const { code, stdout, stderr } = await app.cli(args);
  if (code !== 0) throw new Error(stderr);
  return stdout;
}

async function write(method, at, body) {
  const isForm = body instanceof FormData;
  const headers = { authorization: `Bearer ${token}`, ...(!isForm && { 'content-type': 'application/json' }) };
  const reply = await app.fetch(`/api/${at}`, { method, headers, body: isForm ? body : JSON.stringify(body) });
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

/** Follows docs/front-ends.md, in a folder that has the site's own packages and not Mortise. */
async function startFrontEnd(port) {
  project = createProject();
  fs.cpSync(path.join(EXAMPLE, 'site'), project.dir, {
    recursive: true,
    filter: (file) => !file.endsWith('node_modules'),
  });
  fs.mkdirSync(path.join(project.dir, 'node_modules'));
  for (const name of ['@strapi', '@types'])
    fs.symlinkSync(path.join(CHECKOUT, 'node_modules', name), path.join(project.dir, 'node_modules', name));
  await mortise('generate', 'types', '--role', 'authenticated', '-o', path.join(project.dir, 'src/cms-types.ts'));
  const { code, output } = await project.tsc();
  if (code !== 0) throw new Error(output);
  const created = await mortise('webhook', 'create', 'Site', '--url', `${origin}/revalidate`, '--event', 'cache.stale');
  const env = { ...process.env, PORT: String(port), CMS_URL: app.url, WEBHOOK_SECRET: /whsec_\S+/.exec(created)[0] };
  server = spawn(process.execPath, ['dist/server.js'], { cwd: project.dir, env, stdio: ['ignore', 'pipe', 'inherit'] });
  await once(server.stdout, 'data');
}

beforeAll(async () => {
  const port = await freePort();
  origin = `http://127.0.0.1:${port}`;
  [app, browser] = await Promise.all([
    startApp({ fixture: path.join(EXAMPLE, 'cms'), env: { SITE_URL: origin } }),
    launchBrowser(),
  ]);
  editor = await openPanel(browser, app, { client: await setUpOwner(app) });
  ui = controlsOf(editor);
  token = JSON.parse(await mortise('token', 'create', 'seed', '--content-api', '--preset', 'full', '--json')).accessKey;
  const form = new FormData();
  const photo = await sharp({ create: { width: 1000, height: 1000, channels: 3, background: 'tan' } })
    .jpeg()
    .toBuffer();
  form.append('files', new Blob([photo], { type: 'image/jpeg' }), 'bench.jpg');
  const [{ id: cover }] = await write('POST', 'upload', form);
  const sections = [
    { __component: 'parts.paragraph', text: 'Plane the <top> flat.' },
    { __component: 'parts.picture', image: cover, caption: 'The finished top' },
  ];
  article = (await write('POST', 'articles', { data: { title: 'A bench', cover, sections } })).data.documentId;
  await write('POST', 'articles?status=draft', { data: { title: 'Unfinished' } });
  await write('PUT', 'note', { data: { text: 'The workshop opens at nine.' } });
  await startFrontEnd(port);
  visitor = await (await browser.newContext({ baseURL: origin })).newPage();
  visitor.setDefaultTimeout(20_000);
});

afterAll(async () => {
  server?.kill();
  await Promise.all([browser?.close(), app?.stop()]);
  project?.remove();
});

const imageSizes = (frame) =>
  frame
    .locator('img')
    .evaluateAll((all) =>
      Promise.all(all.map((image) => image.decode().then(() => `${image.naturalWidth}x${image.naturalHeight}`))),
    );
const publicPage = async (at) => (await fetch(origin + at)).text();
const preview = () => editor.frameLocator('[title="Preview of the site"]');

test('the site lists published articles, with resized images', async () => {
  await visitor.goto('/');
  expect(await visitor.locator('h2').allTextContents()).toEqual(['A bench']);
  await visitor.getByText('Sections: 2').waitFor();
  expect(await imageSizes(visitor)).toEqual(['320x180']);
  const { headers } = await fetch(await visitor.locator('img').getAttribute('src'));
  expect([headers.get('content-type'), headers.get('cache-control')]).toEqual([
    'image/webp',
    expect.stringContaining('31536000'),
  ]);
  await visitor.getByRole('link', { name: 'A bench' }).click();
  await visitor.getByText('Plane the <top> flat.').waitFor();
  expect(await imageSizes(visitor)).toEqual(['640x640', '480x480']);
});

test('the editor previews a draft, a click opens its field, and a publish renews the cached pages', async () => {
  await editor.goto(screen('article', article));
  await ui.button('Preview the site').click();
  await preview().locator('[data-strapi-source]', { hasText: 'The finished top' }).click();
  await ui.field('Caption').and(editor.locator(':focus')).waitFor();
  expect(await imageSizes(preview())).toEqual(['640x640', '480x480']);
  await ui.field('Title').fill('An oak bench');
  await ui.write('Save');
  await preview().getByRole('heading', { name: 'An oak bench' }).waitFor();
  expect(await publicPage(`/articles/${article}?status=draft`)).not.toContain('oak');
  expect((await fetch(`${origin}/articles/${article}?status=draft&previewKey=wrong`)).status).toBe(403);

  await ui.write('Publish');
  for (const at of ['/', `/articles/${article}`])
    await until(async () => (await publicPage(at)).includes('An oak bench'));
  expect((await fetch(`${origin}/revalidate`, { method: 'POST', body: '{"tags":[]}' })).status).toBe(401);
});

test('a change set is previewed, and the public sees nothing of it', async () => {
  await ui.field('Title').fill('The spring bench');
  await ui.button('Edit in a change set').click();
  await editor.getByLabel('Name of the set').fill('Spring');
  await editor.keyboard.press('Enter');
  await editor.getByRole('region', { name: 'Change set', exact: true }).getByText('Spring').waitFor();
  await ui.write('Save to set');
  await preview().getByRole('heading', { name: 'The spring bench' }).waitFor();
  await preview().getByRole('link', { name: 'Journal' }).click();
  await preview().getByRole('link', { name: 'The spring bench' }).waitFor();
  expect(await imageSizes(preview())).toEqual(['320x180']);
  expect(await publicPage('/')).not.toContain('spring');
});

test('a member signs in, and reads what the public may not', async () => {
  await write('POST', 'users', {
    username: 'ida',
    email: 'ida@example.com',
    password: 'a long password',
    confirmed: true,
  });
  await visitor.goto('/members');
  for (const [password, outcome] of [
    ['wrong', 'do not match'],
    ['a long password', 'The workshop opens at nine.'],
  ]) {
    await visitor.getByLabel('Name or email').fill('ida');
    await visitor.getByLabel('Password').fill(password);
    await visitor.getByRole('button', { name: 'Sign in' }).click();
    await visitor.getByText(outcome).waitFor();
  }
  expect(await visitor.locator('h1').textContent()).toBe('Hello, ida');
  expect(await publicPage('/members')).not.toContain('nine');
});

test("the API's reference page shows a token's routes, tries one, and loads nothing from other hosts", async () => {
  const page = await openPanel(browser, app);
  await page.goto('/api/openapi.html');
  await page.getByText('Send a Content API token').waitFor();
  await page.getByLabel('Token').fill(token);
  await page.keyboard.press('Enter');
  await page.getByText('List Article documents').click();
  await page.getByRole('button', { name: 'Send' }).click();
  await page.getByText('"title": "An oak bench"').waitFor();
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/api-reference.png` });
  await page.getByRole('link', { name: 'Article', exact: true }).click();
  await page.locator('#Article').getByText('title?: string | null').waitFor();
  expect(page.faults).toEqual([]);
});

test('the site serves its cached pages while Mortise is down', async () => {
  await publicPage('/');
  await app.halt();
  expect(await publicPage('/')).toContain('An oak bench');
});
