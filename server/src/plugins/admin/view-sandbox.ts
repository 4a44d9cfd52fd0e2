// A view runs in a frame inside this page. Both have an opaque origin, so neither has the panel's cookies or storage.
// The view inherits the page's policy, whose frame-src also keeps it from navigating to an origin that it did not declare.
import { errors, viewCspSchema, type Core, type McpViewCsp } from 'mortise-cms/internal';

const PAGE = `<!doctype html>
<html lang="en">
<title>View</title>
<style>html, body, iframe { display: block; width: 100%; height: 100%; margin: 0; border: 0 }</style>
<iframe title="Content of the view" sandbox="allow-scripts allow-forms"></iframe>
<script>
  const frame = document.querySelector('iframe');
  addEventListener('message', ({ source, data }) => {
    const isReserved = String(data?.method).startsWith('ui/notifications/sandbox-');
    if (source === frame.contentWindow && !isReserved) parent.postMessage(data, '*');
    if (source !== parent) return;
    if (isReserved) frame.srcdoc = data.params.html;
    else frame.contentWindow.postMessage(data, '*');
  });
  parent.postMessage({ jsonrpc: '2.0', method: 'ui/notifications/sandbox-proxy-ready', params: {} }, '*');
</script>
</html>`;

/** The policy leaves out 'self', which here would mean the server of the panel. */
function policyOf({
  connectDomains = [],
  resourceDomains = [],
  frameDomains = [],
  baseUriDomains = [],
}: McpViewCsp): string {
  const inline = ["'unsafe-inline'", ...resourceDomains];
  const embedded = ['data:', ...resourceDomains];
  const directives = {
    'default-src': [],
    'script-src': inline,
    'style-src': inline,
    'img-src': embedded,
    'font-src': embedded,
    'media-src': embedded,
    'connect-src': connectDomains,
    'frame-src': frameDomains,
    'base-uri': baseUriDomains,
    'form-action': [],
    'frame-ancestors': ["'self'"],
    // A form fires its submit event only with allow-forms, and form-action still keeps it from being sent.
    sandbox: ['allow-scripts', 'allow-forms'],
  };
  return Object.entries(directives)
    .map(([name, sources]) => `${name} ${sources.join(' ') || "'none'"}`)
    .join('; ');
}

function cspOf({ query }: Core.Context): McpViewCsp {
  try {
    return viewCspSchema.parse(JSON.parse(String(query.csp ?? '{}')));
  } catch {
    throw new errors.ValidationError('"csp" must be the JSON of a view\'s policy.');
  }
}

/** The page holds no data, and only the panel can frame it and hand it a view, so it needs no session. */
export function viewSandbox(ctx: Core.Context): void {
  ctx.set({
    'Content-Security-Policy': policyOf(cspOf(ctx)),
    'Cache-Control': 'no-cache',
    'Referrer-Policy': 'no-referrer',
    'X-Frame-Options': 'SAMEORIGIN',
  });
  ctx.type = 'html';
  ctx.body = PAGE;
}
