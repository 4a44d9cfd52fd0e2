// The panel is a host of MCP Apps. This file speaks that protocol to one view, through the sandbox's page.
import type { Reply } from '#api';

export type OpenView = Reply<'/views/:name'>;
export type Args = Record<string, unknown>;

/** The view shows this call of its tool. */
export interface Shown {
  args: Args;
  result: object;
}

export interface HostActions {
  callTool(tool: string, args: Args): Promise<object>;
  openLink(url: URL): Promise<void>;
  resize(height: number): void;
}

interface Message {
  jsonrpc?: string;
  id?: string | number;
  method?: string;
  params?: Args;
}

/** The extension's variables take the values of these variables of the panel. */
const VARIABLES = {
  '--color-background-primary': '--surface',
  '--color-background-secondary': '--sunken',
  '--color-background-success': '--good-wash',
  '--color-background-danger': '--bad-wash',
  '--color-background-warning': '--warn-wash',
  '--color-text-primary': '--mantine-color-text',
  '--color-text-secondary': '--muted',
  '--color-text-success': '--good',
  '--color-text-danger': '--bad',
  '--color-text-warning': '--warn',
  '--color-border-primary': '--line',
};

function appearance(): object {
  const root = document.documentElement;
  const style = getComputedStyle(root);
  const variables = Object.entries(VARIABLES).map(([name, own]) => [name, style.getPropertyValue(own)]);
  return { theme: root.dataset.mantineColorScheme, styles: { variables: Object.fromEntries(variables) } };
}

const initializeResult = ({ tool, csp }: OpenView): object => ({
  protocolVersion: '2026-01-26',
  hostInfo: { name: 'Mortise', version: '1' },
  hostCapabilities: { serverTools: {}, openLinks: {}, sandbox: { csp } },
  hostContext: {
    ...appearance(),
    toolInfo: { tool },
    displayMode: 'inline',
    availableDisplayModes: ['inline'],
    platform: 'web',
    locale: navigator.language,
    timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
  },
});

function webAddress(text: unknown): URL {
  const url = new URL(String(text));
  if (!/^https?:$/.test(url.protocol)) throw new Error('Only http and https links can be opened.');
  return url;
}

/** Serves the view in `frame` until the function that it returns is called. */
export function hostView(frame: HTMLIFrameElement, view: OpenView, shown: Shown, actions: HostActions): () => void {
  // An opaque origin has no name, so the window itself is what identifies the sandbox.
  const post = (message: object): void => frame.contentWindow?.postMessage({ jsonrpc: '2.0', ...message }, '*');
  const notify = (name: string, params: object): void => post({ method: `ui/notifications/${name}`, params });
  const theme = new MutationObserver(() => notify('host-context-changed', appearance()));

  const requests = new Map<string, (params: Args) => unknown>([
    ['ui/initialize', () => initializeResult(view)],
    ['ping', () => ({})],
    ['tools/call', ({ name, arguments: args = {} }) => actions.callTool(String(name), args as Args)],
    ['ui/open-link', ({ url }) => actions.openLink(webAddress(url)).then(() => ({}))],
    ['ui/request-display-mode', () => ({ mode: 'inline' })],
  ]);

  function onNotification(method: string, { height }: Args): void {
    if (method === 'ui/notifications/sandbox-proxy-ready') notify('sandbox-resource-ready', { html: view.html });
    if (method === 'ui/notifications/size-changed' && typeof height === 'number') actions.resize(height);
    if (method !== 'ui/notifications/initialized') return;
    notify('tool-input', { arguments: shown.args });
    notify('tool-result', shown.result);
    theme.observe(document.documentElement, { attributeFilter: ['data-mantine-color-scheme'] });
  }

  async function onRequest(id: Message['id'], method: string, params: Args): Promise<void> {
    const answer = requests.get(method);
    if (!answer) return post({ id, error: { code: -32601, message: `The admin panel does not offer ${method}.` } });
    try {
      post({ id, result: await answer(params) });
    } catch (error) {
      post({ id, error: { code: -32000, message: (error as Error).message } });
    }
  }

  function receive({ source, data }: MessageEvent<Message | null>): void {
    if (source !== frame.contentWindow || data?.jsonrpc !== '2.0' || typeof data.method !== 'string') return;
    if (data.id === undefined) onNotification(data.method, data.params ?? {});
    else void onRequest(data.id, data.method, data.params ?? {});
  }

  addEventListener('message', receive);
  return () => {
    removeEventListener('message', receive);
    theme.disconnect();
  };
}
