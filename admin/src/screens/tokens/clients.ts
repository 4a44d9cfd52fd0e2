export interface Client {
  name: string;
  where: string;
  config: (url: string, secret: string) => string | object;
}

const bearer = (secret: string): { Authorization: string } => ({ Authorization: `Bearer ${secret}` });

/** Each entry names the user's own config file, not the project's, so that the secret is not committed. */
export const CLIENTS: Client[] = [
  {
    name: 'Claude Code',
    where: 'Run this in a terminal, in the project where you want it.',
    config: (url, secret) =>
      `claude mcp add --transport http mortise ${url} --header "Authorization: Bearer ${secret}"`,
  },
  {
    name: 'Claude Desktop',
    where:
      'Add this to claude_desktop_config.json (Settings, Developer, Edit Config) and restart. That file starts local programs only, so it uses the mcp-remote bridge, which needs Node.js.',
    config: (url, secret) => ({
      mcpServers: {
        mortise: {
          command: 'npx',
          // On Windows an argument cannot hold a space, so the header's value is a variable.
          args: [
            '-y',
            'mcp-remote',
            url,
            '--header',
            'Authorization:${AUTH_HEADER}',
            ...(url.startsWith('http:') ? ['--allow-http'] : []),
          ],
          env: { AUTH_HEADER: `Bearer ${secret}` },
        },
      },
    }),
  },
  {
    name: 'Cursor',
    where: 'Add this to ~/.cursor/mcp.json.',
    config: (url, secret) => ({ mcpServers: { mortise: { url, headers: bearer(secret) } } }),
  },
  {
    name: 'VS Code',
    where: 'Run the command "MCP: Open User Configuration", and add this.',
    config: (url, secret) => ({ servers: { mortise: { type: 'http', url, headers: bearer(secret) } } }),
  },
  {
    name: 'Codex',
    where: 'Add this to ~/.codex/config.toml.',
    config: (url, secret) =>
      `[mcp_servers.mortise]\nurl = "${url}"\nhttp_headers = { "Authorization" = "Bearer ${secret}" }`,
  },
];
