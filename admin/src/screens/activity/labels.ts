import type { EntryStatus } from '#api';
import type { Tone } from '../../ui/labels.tsx';

/** A `note` explains an entry that neither failed nor changed anything. */
export const STATUSES: Record<EntryStatus, { label: string; tone: Tone; note?: string }> = {
  done: { label: 'Done', tone: 'good' },
  held: { label: 'Held', tone: 'plain', note: 'This call was held until a person agrees to it.' },
  dry_run: { label: 'Dry run', tone: 'plain', note: 'This was a dry run, so nothing was changed.' },
  rolled_back: {
    label: 'Rolled back',
    tone: 'plain',
    note: 'The script that made this call was a dry run or failed, so nothing was changed.',
  },
  unchanged: { label: 'No change', tone: 'plain', note: 'There was nothing that could be changed.' },
  refused: { label: 'Refused', tone: 'warn' },
  failed: { label: 'Failed', tone: 'bad' },
  unfinished: { label: 'Unfinished', tone: 'plain' },
};

export const CHANNELS: Record<string, string> = {
  mcp: 'MCP',
  rest: 'Content API',
  admin: 'Admin panel',
  cli: 'Command line',
  code: 'App code',
};
