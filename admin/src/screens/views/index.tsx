import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { api } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { Page } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';
import type { OpenView, Shown } from './host.ts';
import { ONCE, ToolView } from './tool-view.tsx';

async function firstCall(name: string, { page }: OpenView): Promise<Shown> {
  if (!page) throw new Error(`The view of ${name} is no page. Try it under Tools.`);
  const args = page.arguments ?? {};
  const reply = await api.post('/views/:name/calls', { name, tool: name, args });
  if ('question' in reply) throw new Error(`A page opens only with a call that reads and needs no confirmation.`);
  return { args, result: reply.result };
}

function ViewPage({ name, view }: { name: string; view: OpenView }): ReactNode {
  const call = useQuery({ queryKey: ['view page', name], queryFn: () => firstCall(name, view), ...ONCE });
  return (
    <Page title={view.page?.label ?? name}>
      <Loaded query={call}>{(shown) => <ToolView target={{ name }} shown={shown} />}</Loaded>
    </Page>
  );
}

/** A plugin's page is the view of one of its tools. */
export default function Views(): ReactNode {
  const name = useParams()['*']!;
  const view = useApi('/views/:name', { name }, ONCE);
  return <Loaded query={view}>{(open) => <ViewPage key={name} name={name} view={open} />}</Loaded>;
}
