/** Presses a button by keyboard. Unlike a click, a key press would not wait for the button to be enabled. */
export const pressButton = (name, scope) =>
  scope.getByRole('button', { name, exact: true, disabled: false }).press('Enter');

/** Short names for what a person does on a page. `scope` narrows them to a part of it. */
export function controlsOf(page) {
  const button = (name, scope = page) => scope.getByRole('button', { name, exact: true });
  const field = (label, scope = page) => scope.getByLabel(label, { exact: true });
  const group = (name) => page.getByRole('group', { name, exact: true });

  /** Presses a button that writes, and gives the body of its request once the page has read everything again. */
  async function write(name, scope = page) {
    const answered = page.waitForResponse(
      (answer) => answer.request().method() !== 'GET' && !/\/(lease|uses)/.test(answer.url()),
    );
    await button(name, scope).click();
    const request = (await answered).request();
    await page.locator('button[data-loading]').first().waitFor({ state: 'detached' });
    return request.postDataJSON();
  }

  return {
    button,
    field,
    group,
    write,
    heading: (name) => page.getByRole('heading', { name, exact: true }).waitFor(),
    link: (name) => page.getByRole('link', { name, exact: true }),
    item: (name, scope = page) => scope.getByRole('listitem', { name, exact: true }),
    status: (text) => page.getByRole('region', { name: 'Status' }).getByText(text, { exact: true }).waitFor(),
    async confirm(opener, verb = opener) {
      await button(opener).click();
      await write(verb, page.getByRole('dialog', { name: /\?$/ }));
    },
    async linkTo(label, title, scope = page) {
      const search = field(`Search for ${label}`, scope).and(page.locator('input'));
      await search.evaluate((input) => input.scrollIntoView({ block: 'center' }));
      await search.fill(title);
      await page.getByRole('option', { name: title, exact: true }).click();
    },
  };
}
