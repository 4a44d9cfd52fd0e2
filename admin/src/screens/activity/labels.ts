import type { Outcome } from '#api';
import type { Tone } from '../../ui/labels.tsx';

export const OUTCOMES: Record<Outcome, { label: string; tone: Tone }> = {
  ok: { label: 'Done', tone: 'good' },
  forbidden: { label: 'Refused', tone: 'warn' },
  invalid: { label: 'Invalid', tone: 'bad' },
  not_found: { label: 'Not found', tone: 'bad' },
  error: { label: 'Failed', tone: 'bad' },
  unfinished: { label: 'Unfinished', tone: 'plain' },
};

export const CHANNELS: Record<string, string> = {
  mcp: 'MCP',
  rest: 'Content API',
  admin: 'Admin panel',
  cli: 'Command line',
  code: 'App code',
};
