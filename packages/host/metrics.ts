import { createRequire } from 'node:module';
import type { Counter, Histogram, Registry } from 'prom-client';
import type { CallReport } from '../audit/index.ts';
import { isRecord } from '../utils/index.ts';
import { workerNumber } from './settings.ts';
import type { Strapi } from './strapi.ts';

const BUCKET_SECONDS = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10];
const SHARE_EVERY_MS = 1000;
const MOST_PENDING = 1000;

type Instruments = { registry: Registry; requests: Histogram; calls: Counter };

const promClient = (): typeof import('prom-client') => createRequire(import.meta.url)('prom-client');

function createInstruments({ server, db }: Strapi): Instruments {
  const { Counter, Gauge, Histogram, Registry } = promClient();
  const registry = new Registry();
  if (workerNumber) registry.setDefaultLabels({ worker: workerNumber });
  const named = (name: string, help: string): { name: string; help: string; registers: Registry[] } => ({
    name,
    help,
    registers: [registry],
  });
  const sample = (name: string, help: string, read: () => number): void => {
    const collect = (): void => {
      metric.reset();
      metric.inc(read());
    };
    const metric: Pick<Counter, 'reset' | 'inc'> = new (name.endsWith('_total') ? Counter : Gauge)({
      ...named(name, help),
      collect,
    });
  };
  sample('mortise_http_open_requests', 'Unfinished requests.', () => server.openRequests);
  sample('mortise_database_waiting_writes', 'Queued writes.', () => db.waiting.writes);
  sample('mortise_database_waiting_reads', 'Queued reads.', () => db.waiting.reads);
  sample('process_cpu_seconds_total', 'CPU time.', () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6);
  sample('process_resident_memory_bytes', 'Resident memory.', () => process.memoryUsage.rss());
  sample('process_start_time_seconds', 'Start time.', () => performance.timeOrigin / 1000);
  sample('nodejs_heap_size_used_bytes', 'Heap in use.', () => process.memoryUsage().heapUsed);
  sample('nodejs_eventloop_active_seconds_total', 'Busy time.', () => performance.eventLoopUtilization().active / 1000);
  const requests = new Histogram({
    ...named('mortise_http_request_seconds', 'Request durations.'),
    labelNames: ['method', 'status'],
    buckets: BUCKET_SECONDS,
  });
  const calls = new Counter({ ...named('mortise_mcp_calls_total', 'MCP calls.'), labelNames: ['name', 'outcome'] });
  return { registry, requests, calls };
}

/** Collects Prometheus metrics. No label holds text that a caller chose, so the number of series is bounded. */
export class Metrics {
  readonly #strapi: Strapi;
  readonly #succeededTools = new Set<string>();
  readonly #pending: ((instruments: Instruments) => void)[] = [];
  #instruments: Instruments | undefined;
  #otherWorkers: object[] = [];

  constructor(strapi: Strapi) {
    this.#strapi = strapi;
    strapi.server.httpServer.prependListener('request', ({ method }, response) => {
      const began = performance.now();
      response.on('finish', () => {
        const seconds = (performance.now() - began) / 1000;
        const labels = { method, status: response.statusCode };
        this.#record(({ requests }) => requests.observe(labels, seconds));
      });
    });
  }

  /** Any worker may get the scrape, so each sends its metrics to the primary process and gets the others' back. */
  shareWithWorkers(): void {
    process.on('message', (message) => {
      if (isRecord(message) && message.metrics) this.#otherWorkers = message.metrics as object[];
    });
    const share = (metrics: object): unknown => process.connected && process.send?.({ metrics });
    setInterval(() => void this.#load().registry.getMetricsAsJSON().then(share), SHARE_EVERY_MS).unref();
  }

  /** A caller can make up a name, so a tool gets a label of its own only once a call of it has succeeded. */
  countCall({ kind, name, outcome }: CallReport): void {
    if (kind === 'tool' && outcome === 'ok') this.#succeededTools.add(name);
    const labels = { name: this.#succeededTools.has(name) ? name : `(${kind})`, outcome };
    this.#record(({ calls }) => calls.inc(labels));
  }

  async text(): Promise<string> {
    const own = await this.#load().registry.getMetricsAsJSON();
    return promClient()
      .AggregatorRegistry.aggregate([own, ...this.#otherWorkers])
      .metrics();
  }

  /** prom-client costs start time and memory, so the first observations are queued until a scrape or a full queue. */
  #record(observe: (instruments: Instruments) => void): void {
    if (this.#instruments) observe(this.#instruments);
    else if (this.#pending.push(observe) >= MOST_PENDING) this.#load();
  }

  #load(): Instruments {
    this.#instruments ??= createInstruments(this.#strapi);
    for (const observe of this.#pending.splice(0)) observe(this.#instruments);
    return this.#instruments;
  }
}
