import type { Name } from './project.ts';

export type Kind = 'tool' | 'prompt' | 'resource';

export interface Capability {
  name: Name;
  /** An action's name holds no quote, so it is safe to put in code. */
  permission: string;
  /** The plugin's name, or "app". */
  owner: string;
  hasView?: boolean;
}

export const testFile = (tests: string): string => `import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { startTestApp } from 'mortise-cms/testing';

const app = await startTestApp();
after(() => app.stop());

${tests}`;

const uriOf = ({ name, owner }: Capability): string => `${owner}://${name.kebab}`;

const viewField = ({ kebab }: Name): string => `
  // The view may call this tool, and the others that you name in \`tools\`.
  view: { file: new URL('./${kebab}.html', import.meta.url), tools: [] },`;

export const viewSource = ({ name }: Capability): string => `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8" />
    <title>${name.title}</title>
  </head>
  <body>
    <p id="greeting" role="status">Loading…</p>
    <input id="name" aria-label="Name" placeholder="Another name" />
    <button id="greet">Greet</button>
    <script>
      // The server adds \`mortise\`, which talks to the host. Use textContent, so that users' text never becomes HTML.
      const show = (text) => (document.querySelector('#greeting').textContent = text);

      mortise.onResult(({ greeting }) => show(greeting));

      document.querySelector('#greet').onclick = () =>
        mortise.callTool('${name.snake}', { name: document.querySelector('#name').value }).then(
          ({ greeting }) => show(greeting),
          (error) => show(error.message),
        );
    </script>
  </body>
</html>
`;

export const SOURCES: Record<Kind, (capability: Capability, greeting?: string) => string> = {
  tool: ({ name, permission, hasView }, greeting) => `import { ai, z } from 'mortise-cms';

export const ${name.camel}Tool = ai.mcp.defineTool({
  name: '${name.snake}',
  title: '${name.title}',
  // An agent chooses the tool by this. Say what it returns, and when to use it.
  description: 'Greets someone by name. Use it to check the connection.',
  kind: 'read',
  permissions: ['${permission}'],
  inputSchema: { name: z.string().min(1).describe('Whom to greet') },
  outputSchema: { greeting: z.string().describe('A sentence to show') },${hasView ? viewField(name) : ''}
  // For content, take \`documents\` from the second parameter: it is held to the caller's permissions.
  handler: ${greeting ?? '({ name }) => ({ greeting: `Hello, ${name}!` })'},
});
`,

  prompt: ({ name, permission }) => `import { ai, z } from 'mortise-cms';

export const ${name.camel}Prompt = ai.mcp.definePrompt({
  name: '${name.snake}',
  title: '${name.title}',
  description: 'Asks for a short draft on a topic.',
  permissions: ['${permission}'],
  argsSchema: z.object({ topic: z.string().min(1).describe('What to write about') }),
  createHandler:
    () =>
    ({ topic }) => ({
      messages: [{ role: 'user', content: { type: 'text', text: \`Write a short draft about \${topic}.\` } }],
    }),
});
`,

  resource: (capability) => `import { ai } from 'mortise-cms';

const mimeType = 'text/markdown';

export const ${capability.name.camel}Resource = ai.mcp.defineResource({
  name: '${capability.name.snake}',
  uri: '${uriOf(capability)}',
  metadata: { title: '${capability.name.title}', description: 'Background for an agent to read.', mimeType },
  permissions: ['${capability.permission}'],
  createHandler: () => (uri) => ({ contents: [{ uri: uri.href, mimeType, text: '# ${capability.name.title}' }] }),
});
`,
};

/** Each kind of capability has a sample call for its test, and the expected result. */
const USES: Record<Kind, (capability: Capability) => [string, string]> = {
  tool: ({ name }) => [
    `call('${name.snake}', { name: 'Ada' })`,
    `assert.deepEqual(result, { greeting: 'Hello, Ada!' });`,
  ],
  prompt: ({ name }) => [
    `getPrompt('${name.snake}', { topic: 'oak' })`,
    `assert.deepEqual(result.messages[0]?.content, { type: 'text', text: 'Write a short draft about oak.' });`,
  ],
  resource: (capability) => [
    `readResource('${uriOf(capability)}')`,
    `assert.deepEqual(result.contents, [
    { uri: '${uriOf(capability)}', mimeType: 'text/markdown', text: '# ${capability.name.title}' },
  ]);`,
  ],
};

const viewTest = ({ name, owner, permission }: Capability): string => `
test('${name.snake} has a view', async () => {
  const caller = await app.connect({ permissions: ['${permission}'] });
  const { contents } = await caller.readResource('ui://${owner}/${name.snake}');
  assert.equal(contents[0]?.mimeType, 'text/html;profile=mcp-app');
});
`;

export function capabilityTest(kind: Kind, capability: Capability): string {
  const [use, check] = USES[kind](capability);
  return testFile(`test('${capability.name.snake} answers', async () => {
  const caller = await app.connect({ permissions: ['${capability.permission}'] });
  const result = await caller.${use};
  ${check}
});

test('${capability.name.snake} needs its permission', async () => {
  const caller = await app.connect({ permissions: [] });
  await assert.rejects(caller.${use}, /Unknown ${kind}/);
});
${capability.hasView ? viewTest(capability) : ''}`);
}
