import { Button, Group, Modal, Stack, Text } from '@mantine/core';
import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState, type ReactNode } from 'react';
import { api } from '../../api/client.ts';
import { reloadScreen, useApi } from '../../api/queries.ts';
import { CodeBlock } from '../../ui/code.tsx';
import { Notice } from '../../ui/labels.tsx';
import { Loaded } from '../../ui/states.tsx';
import { hostView, type Args, type OpenView, type Shown } from './host.ts';

const HEIGHT = { least: 48, first: 240, most: 20_000 };

/** A view could open its question under a pointer that is about to click, so agreeing is not possible at once. */
const AGREE_AFTER_MS = 600;

/** This names a view by its tool, and says as whom it runs. */
interface Target {
  name: string;
  tokenId?: string;
  endpoint?: string;
}

interface Question {
  title: string;
  details: ReactNode;
  verb: string;
  answer: (agrees: boolean) => void;
}

function Ask({ title, details, verb, answer }: Question): ReactNode {
  const [isReady, setReady] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setReady(true), AGREE_AFTER_MS);
    return () => clearTimeout(timer);
  }, []);
  return (
    <Modal
      opened
      onClose={() => answer(false)}
      title={title}
      zIndex={300}
      // The mark keeps Escape from also closing the drawer of the playground, so the key is handled here.
      onFocus={({ target }) => target.setAttribute('data-mantine-stop-propagation', 'true')}
      onKeyDown={({ key }) => key === 'Escape' && answer(false)}
    >
      <Stack>
        {details}
        <Group justify="flex-end" gap="xs">
          <Button variant="default" data-autofocus onClick={() => answer(false)}>
            Cancel
          </Button>
          <Button disabled={!isReady} onClick={() => answer(true)}>
            {verb}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}

function Frame({ target, view, shown }: { target: Target; view: OpenView; shown: Shown }): ReactNode {
  const frame = useRef<HTMLIFrameElement>(null);
  const isAsking = useRef(false);
  const [height, setHeight] = useState(HEIGHT.first);
  const [question, setQuestion] = useState<Question & { key: number }>();

  /** Throws unless the admin agrees. A second question must not take the place of one that they are reading. */
  async function ask(asked: Omit<Question, 'answer'>): Promise<void> {
    if (isAsking.current) throw new Error('The admin has not answered the last question yet.');
    isAsking.current = true;
    const agrees = await new Promise((answer) => setQuestion({ ...asked, answer, key: performance.now() }));
    isAsking.current = false;
    setQuestion(undefined);
    if (!agrees) throw new Error('This was cancelled, so nothing was changed.');
  }

  const callTool = useEffectEvent(async (tool: string, args: Args): Promise<object> => {
    const reply = await api.post('/views/:name/calls', { ...target, tool, args });
    if ('result' in reply) return reply.result;
    const { description, isLive } = reply.question;
    const details = (
      <>
        <Text size="sm">
          The view of <span className="mono">{target.name}</span> asks to run this tool as{' '}
          {target.tokenId ? 'the chosen token' : 'you'}. {description}
        </Text>
        {isLive && <Notice tone="warn">This can change the live site at once.</Notice>}
        <CodeBlock label="Arguments" value={args} />
      </>
    );
    await ask({ title: `Run ${tool}?`, details, verb: 'Run' });
    const confirmed = await api.post('/views/:name/calls', { ...target, tool, args, isConfirmed: true });
    void reloadScreen();
    return (confirmed as { result: object }).result;
  });

  const openLink = useEffectEvent(async ({ href }: URL): Promise<void> => {
    await ask({ title: 'Open this link?', details: <CodeBlock label="Address" value={href} />, verb: 'Open' });
    open(href, '_blank', 'noopener,noreferrer');
  });

  // The sandbox says only once that it is ready, so the panel must listen before the frame can load.
  useLayoutEffect(
    () =>
      hostView(frame.current!, view, shown, {
        callTool: (tool, args) => callTool(tool, args),
        openLink: (url) => openLink(url),
        resize: (wanted) => setHeight(Math.min(Math.max(wanted, HEIGHT.least), HEIGHT.most)),
      }),
    [view, shown],
  );

  return (
    <div className="card">
      <iframe
        ref={frame}
        title={`View of ${target.name}`}
        sandbox="allow-scripts allow-forms"
        src={`_view?csp=${encodeURIComponent(JSON.stringify(view.csp))}`}
        style={{ display: 'block', width: '100%', height, border: 0 }}
      />
      {question && <Ask {...question} key={question.key} />}
    </div>
  );
}

/** A view keeps its state while it is on screen, so it is loaded once, whatever else is loaded again. */
export const ONCE = { staleTime: 'static', gcTime: 0 } as const;

/** Shows one result in its tool's view. Give it a new key for another result. */
export function ToolView({ target, shown }: { target: Target; shown: Shown }): ReactNode {
  const view = useApi('/views/:name', target, ONCE);
  return <Loaded query={view}>{(open) => <Frame target={target} view={open} shown={shown} />}</Loaded>;
}
