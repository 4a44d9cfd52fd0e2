import type { GateReport } from '#api';
import { Divider, Group, Select, Stack, Textarea, Title } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useAdmin } from '../../api/admin.ts';
import { api } from '../../api/client.ts';
import { useAction, useApi } from '../../api/queries.ts';
import { asText, CodeBlock } from '../../ui/code.tsx';
import { Subtext } from '../../ui/facts.tsx';
import { Form } from '../../ui/form.tsx';
import { duration } from '../../ui/format.ts';
import { ErrorNotice, Notice, Tag } from '../../ui/labels.tsx';
import { plainly } from '../../ui/wording.ts';
import { ToolView } from '../views/tool-view.tsx';

const YOURSELF = 'you';

function Gate({ report: { steps, approval } }: { report: GateReport }): ReactNode {
  const last = steps.at(-1)!;
  return (
    <Stack gap={8} role="status" aria-label="What the gate says">
      <Group gap={4}>
        {steps.map(({ step, passed }) => {
          if (!passed)
            return (
              <Tag key={step} tone="bad">
                ✕ {step}
              </Tag>
            );
          return step === 'approval' && approval ? (
            <Tag key={step} tone="warn">
              … {step}
            </Tag>
          ) : (
            <Tag key={step} tone="good">
              ✓ {step}
            </Tag>
          );
        })}
      </Group>
      {!last.passed && <Notice tone="warn">{`Refused at the ${last.step} step. ${plainly(last.reason)}`}</Notice>}
      {last.passed && approval && <Notice>{last.reason}</Notice>}
    </Stack>
  );
}

function parseArguments(text: string): Record<string, unknown> {
  try {
    return JSON.parse(text.trim() || '{}');
  } catch (error) {
    throw new Error(`The arguments are not valid JSON. ${(error as Error).message}`, { cause: error });
  }
}

export function Playground({ name, action }: { name: string; action: string | undefined }): ReactNode {
  const enabled = useAdmin().can('admin::admin-tokens.read');
  const tokens = useApi('/tokens', {}, { enabled }).data?.filter(({ lapse }) => !lapse) ?? [];
  const addresses = useApi('/addresses');
  const paths = addresses.data?.endpoints.map(({ path }) => path) ?? [];
  const [who, setWho] = useState(YOURSELF);
  const [endpoint, setEndpoint] = useState<string>();
  const [typed, setTyped] = useState<string>();
  const target = { name, tokenId: who === YOURSELF ? undefined : who, endpoint: endpoint ?? paths[0] };
  const trial = useApi('/playground', target, { enabled: !addresses.isPending });
  const schema = trial.data?.inputSchema;
  const required = Object.fromEntries(schema?.required?.map((key) => [key, key === 'data' ? {} : '']) ?? []);
  const text = typed ?? asText({ ...required, ...(action && { action }) });
  const run = useAction(() => api.post('/playground', { ...target, args: parseArguments(text) }), {
    showsError: true,
  });
  const reports = run.data?.gate ?? trial.data?.gate;
  const report = reports?.find((each) => each.action === action) ?? reports?.[0];
  const choose = (set: (value: string) => void) => (value: string | null) => {
    set(value!);
    run.reset();
  };
  return (
    <>
      <Divider />
      <div>
        <Title order={3} fz="md">
          Playground
        </Title>
        <Subtext>A real call through the real gate: what it writes is written, and logged.</Subtext>
      </div>
      <Form action={run} onSubmit={run.mutate} verb="Run">
        <Group grow>
          <Select
            label="Run as"
            data={[
              { value: YOURSELF, label: 'Yourself' },
              ...tokens.map((token) => ({ value: String(token.id), label: token.name })),
            ]}
            allowDeselect={false}
            value={who}
            onChange={choose(setWho)}
          />
          {paths.length > 1 && (
            <Select
              label="Endpoint"
              data={paths}
              allowDeselect={false}
              value={target.endpoint}
              onChange={choose(setEndpoint)}
            />
          )}
        </Group>
        <ErrorNotice error={trial.error} />
        {report && <Gate report={report} />}
        <Textarea
          label="Arguments, as JSON"
          description={schema?.properties && `It takes: ${Object.keys(schema.properties).join(', ') || 'nothing'}`}
          classNames={{ input: 'mono' }}
          spellCheck={false}
          autosize
          minRows={3}
          maxRows={14}
          // The example comes from the tool's schema, and would replace text that was already selected for typing over.
          disabled={typed === undefined && trial.isPending}
          value={text}
          onChange={(event) => setTyped(event.currentTarget.value)}
        />
      </Form>
      {run.data?.shown && <ToolView key={run.submittedAt} target={target} shown={run.data.shown} />}
      {run.data && (
        <Stack gap={8}>
          <Group gap={8}>
            <Title order={3}>What the agent gets</Title>
            <Tag tone={run.data.isError ? 'bad' : 'good'}>{run.data.isError ? 'Error' : 'Done'}</Tag>
            <Subtext>{duration(run.data.durationMs)}</Subtext>
          </Group>
          <CodeBlock label="Result" value={run.data.output} />
        </Stack>
      )}
      {schema && (
        <details>
          <summary>Input schema</summary>
          <CodeBlock label="Input schema" value={schema} />
        </details>
      )}
    </>
  );
}
