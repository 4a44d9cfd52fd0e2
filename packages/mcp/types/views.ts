import type { McpCallResult, McpListedTool } from './results.ts';

/** A view may reach only these origins, such as `https://cdn.example.com` or `https://*.example.com`. */
export interface McpViewCsp {
  connectDomains?: readonly string[];
  resourceDomains?: readonly string[];
  frameDomains?: readonly string[];
  baseUriDomains?: readonly string[];
}

/** A view is an HTML page that shows a tool's result, as the extension MCP Apps defines it. */
export interface McpView {
  /** This is an absolute path or a file URL. A file tool's default is the `.html` file of the same name. */
  file?: string | URL;
  html?: string;
  /** The view may call these tools beside its own. */
  tools?: readonly string[];
  csp?: McpViewCsp;
  permissions?: Partial<Record<'camera' | 'microphone' | 'geolocation' | 'clipboardWrite', object>>;
  domain?: string;
  prefersBorder?: boolean;
  /** The admin panel lists the view in its menu, and calls the tool with these arguments when the page opens. */
  page?: { label: string; arguments?: Record<string, unknown> };
}

export interface McpOpenView {
  tool: McpListedTool;
  html: string;
  csp: McpViewCsp;
  page: McpView['page'];
}

/** The host must put this to its user before the view's call runs. */
export interface McpViewQuestion {
  tool: string;
  description: string;
  isLive: boolean;
}

/** The admin panel hosts views through these methods. Each names a view by its tool. */
export interface McpViewHost {
  pages(): Promise<{ name: string; label: string }[]>;
  open(name: string): Promise<McpOpenView>;
  /** A call that may change something gives a question, and runs only once the user has confirmed it. */
  callTool(
    name: string,
    call: { tool: string; args: unknown; isConfirmed: boolean },
  ): Promise<{ result: McpCallResult } | { question: McpViewQuestion }>;
}
