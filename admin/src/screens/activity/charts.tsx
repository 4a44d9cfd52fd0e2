import type { Input, Span } from '#api';
import '@mantine/charts/styles.layer.css';
import { AreaChart, BarChart } from '@mantine/charts';
import { Box, Button, Group, SimpleGrid, Text, Title } from '@mantine/core';
import { keepPreviousData } from '@tanstack/react-query';
import { Plug } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useAdmin } from '../../api/admin.ts';
import { useApi } from '../../api/queries.ts';
import { Subtext } from '../../ui/facts.tsx';
import { duration } from '../../ui/format.ts';
import { Empty, Loaded } from '../../ui/states.tsx';
import { RANGES, type Range } from './ranges.ts';

const GREEN = 'pine.5';

interface FigureProps {
  title: string;
  figure: string;
  note: string;
  children: ReactNode;
}

const Figure = ({ title, figure, note, children }: FigureProps): ReactNode => (
  <Box className="card" p="md" pb={6} style={{ overflow: 'visible' }}>
    <Title order={2} fz="sm" fw={550} c="dimmed">
      {title}
    </Title>
    <Group gap="0 10px" align="baseline" mb={6}>
      <Text className="display" fz={30} lh={1.3}>
        {figure}
      </Text>
      <Subtext>{note}</Subtext>
    </Group>
    {children}
  </Box>
);

function Figures({ spans, range }: { spans: Span[]; range: Range }): ReactNode {
  const sum = (key: keyof Span): number => spans.reduce((total, span) => total + span[key], 0);
  const [calls, held, refused, failed] = [sum('calls'), sum('held'), sum('refused'), sum('failed')];
  const time = { hour: '2-digit', minute: '2-digit' } as const;
  const day = { month: 'short', day: 'numeric' } as const;
  const spell = (at: unknown, format: Intl.DateTimeFormatOptions): string =>
    new Date(Number(at)).toLocaleString(undefined, format);
  const data = spans.map((span) => ({
    ...span,
    when: spell(span.at, range === '30d' ? day : { ...day, ...time }),
    meanMs: span.timed ? span.totalMs / span.timed : null,
  }));
  const tickFormatter = (when: string): string =>
    spell(data.find((span) => span.when === when)?.at, range.endsWith('d') ? day : time);
  const chart = {
    h: { base: 64, xs: 104 },
    data,
    dataKey: 'when',
    withYAxis: false,
    gridAxis: 'none',
    tickLine: 'none',
    // The tooltip goes below the chart, which is too small to hold it.
    tooltipProps: { position: { y: 84 }, wrapperStyle: { zIndex: 5 } },
    textColor: 'var(--muted)',
    xAxisProps: { tickFormatter, interval: 'preserveStartEnd', minTickGap: 48, axisLine: { stroke: 'var(--line)' } },
  } as const;
  const slowest = Math.max(...spans.map(({ slowestMs }) => slowestMs));
  return (
    <SimpleGrid cols={{ base: 1, xs: 3 }}>
      <Figure
        title="Calls"
        figure={calls.toLocaleString()}
        note={`in ${RANGES[range].label}${held ? `, ${held.toLocaleString()} held` : ''}`}
      >
        <BarChart
          {...chart}
          barProps={{ radius: [2, 2, 0, 0] }}
          series={[{ name: 'calls', label: 'Calls', color: GREEN }]}
        />
      </Figure>
      <Figure
        title="Failures"
        figure={((refused + failed) / (calls || 1)).toLocaleString(undefined, {
          style: 'percent',
          maximumFractionDigits: 1,
        })}
        note={`${refused.toLocaleString()} refused, ${failed.toLocaleString()} failed`}
      >
        <BarChart
          {...chart}
          type="stacked"
          series={[
            { name: 'failed', label: 'Failed', color: 'red.5' },
            { name: 'refused', label: 'Refused', color: 'var(--oak)' },
          ]}
        />
      </Figure>
      <Figure
        title="Mean latency"
        figure={sum('timed') ? duration(sum('totalMs') / sum('timed')) : '–'}
        note={sum('timed') ? `slowest ${duration(slowest)}` : ''}
      >
        <AreaChart
          {...chart}
          xAxisProps={{ ...chart.xAxisProps, padding: { left: 8, right: 8 } }}
          withDots={data.filter(({ timed }) => timed > 0).length === 1}
          valueFormatter={duration}
          series={[{ name: 'meanMs', label: 'Mean', color: GREEN }]}
        />
      </Figure>
    </SimpleGrid>
  );
}

interface ChartsProps {
  range: Range;
  starts: number[];
  filter: Input<'/activity'>;
}

/** The charts count exactly the entries that the log below them lists. */
export function Charts({ range, starts, filter }: ChartsProps): ReactNode {
  const options = { refetchInterval: 10_000, placeholderData: keepPreviousData };
  const totals = useApi('/activity/totals', { ...filter, starts: starts.join() }, options);
  return <Loaded query={totals}>{(spans) => <Figures spans={spans} range={range} />}</Loaded>;
}

export function NoAgents(): ReactNode {
  const connect = useAdmin().can('admin::admin-tokens.create') && (
    <Button component={Link} to="/tokens/new">
      Connect an agent
    </Button>
  );
  return (
    <div className="card">
      <Empty icon={Plug} title="No agent is connected" action={connect}>
        Give an AI client a token, and each call that it makes shows up here.
      </Empty>
    </div>
  );
}
