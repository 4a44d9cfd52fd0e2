import type { HeldCall } from '#api';
import { Code } from '@mantine/core';
import { Stamp } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useApi } from '../../api/queries.ts';
import { useAddress } from '../../ui/address.ts';
import { Page } from '../../ui/page.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { HeldCallRow } from './held-call.tsx';

/** A call that is settled keeps its place, so that a second tap cannot land on the next one's button. */
function Queue({ waiting }: { waiting: HeldCall[] }): ReactNode {
  const [shown, setShown] = useState(waiting);
  const isIn = (calls: HeldCall[], { id }: HeldCall): boolean => calls.some((call) => call.id === id);
  const arrived = waiting.filter((call) => !isIn(shown, call));
  if (arrived.length > 0) setShown([...shown, ...arrived]);
  const [query, set] = useAddress();
  const open = (query.open ?? shown[0]?.id ?? '').split(',');
  const toggle = (id: string): void =>
    set('open', (open.includes(id) ? open.filter((each) => each !== id) : [...open, id]).join() || 'none', {
      replace: true,
    });
  if (shown.length > 0)
    return (
      <div className="card">
        {shown.map((call) => (
          <HeldCallRow
            key={call.id}
            call={call}
            isWaiting={isIn(waiting, call)}
            isOpen={open.includes(call.id)}
            onToggle={() => toggle(call.id)}
          />
        ))}
      </div>
    );
  return (
    <div className="card">
      <Empty icon={Stamp} title="Nothing is waiting">
        To hold every publish for an admin, add this under <Code>mcp</Code> in config/server:
        <Code
          block
          mt="sm"
          style={{ whiteSpace: 'pre-wrap' }}
        >{`domains: { content: { approval: { publish: 'admin' } } }`}</Code>
      </Empty>
    </div>
  );
}

export default function Approvals(): ReactNode {
  const held = useApi('/approvals', {}, { refetchInterval: 5000, gcTime: 0 });
  return (
    <Page
      title="Approvals"
      description="These calls have changed nothing yet. After a yes, the agent may make that very call once."
    >
      <Loaded query={held}>{(waiting) => <Queue waiting={waiting} />}</Loaded>
    </Page>
  );
}
