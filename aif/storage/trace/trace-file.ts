import type { McapTypes } from '@mcap/core';
import type { WireType } from '../../communication/codec/wire-type.js';
import { Fifo } from '../../communication/fifo.js';
import type { Graph } from '../../metadata/graph.js';
import {
  codeOf,
  describeFileError,
  describeUnsupportedVersion,
  InputError,
  isInputError,
  messageOf,
} from '../../platform/errors.js';
import { notATrace, readRecords } from './mcap-records.js';
import {
  type Disturbance,
  END_METADATA,
  type StepRun,
  STEPS_METADATA,
  TRACE_METADATA,
  TRACE_VERSION,
} from './trace-format.js';
import type { TraceOrigin } from './trace-origin.js';

export interface TraceChannel {
  aim: string;
  port: string;
  key: string;
  typeName: string;
}

/** A message as it is stored. */
export interface TraceEntry {
  channel: TraceChannel;
  type: WireType;
  sequence: number;
  timeMs: number;
  /** The step of the stepped clock. If it is absent, `timeMs` has been rounded to nanoseconds. */
  step?: number;
  data: Uint8Array;
}

export interface TraceHeader extends Pick<Graph, 'clock' | 'params'> {
  version: number;
  workflow: string;
  /** Absent in traces of the first release. */
  origin?: TraceOrigin;
}

/** Turns any error from reading a trace into an `InputError` that names the file. */
export function toTraceError(path: string, error: unknown): unknown {
  if (isInputError(error)) return error;
  const cause = codeOf(error)
    ? describeFileError(error)
    : `the trace is damaged (${messageOf(error)}). Record it again`;
  return new InputError(`${path}: ${cause}.`, { cause: error });
}

function parseWireType(schema: McapTypes.Schema): WireType {
  const parsed: unknown = JSON.parse(Buffer.from(schema.data).toString());
  return (schema.encoding === 'jsonschema' ? { kind: 'json', schema: parsed } : parsed) as WireType;
}

/** Reads a trace once, from start to end. The public fields are set as `entries` reaches their records. */
export class TraceFile {
  header: TraceHeader | undefined;
  isCutOff = false;
  disturbed: Disturbance[] = [];

  private readonly schemas = new Map<number, McapTypes.Schema>();
  private readonly channels = new Map<number, Pick<TraceEntry, 'channel' | 'type'>>();
  private readonly stepRuns = new Fifo<StepRun>();

  constructor(private readonly path: string) {}

  async *entries(): AsyncGenerator<TraceEntry> {
    try {
      for await (const record of readRecords(this.path, () => (this.isCutOff = true))) {
        if (record.type === 'Message') yield this.toEntry(record);
        else if (record.type === 'Channel') this.addChannel(record);
        else if (record.type === 'Schema') this.schemas.set(record.id, record);
        else if (record.type === 'Metadata')
          this.addMetadata(record.name, Object.fromEntries(record.metadata));
      }
      if (!this.header && !this.isCutOff) throw notATrace(this.path);
    } catch (error) {
      throw toTraceError(this.path, error);
    }
  }

  private addMetadata(name: string, fields: Record<string, string | undefined>): void {
    const parseField = <T>(key: string): T => JSON.parse(fields[key] ?? '') as T;
    if (name === STEPS_METADATA) for (const run of parseField<StepRun[]>('runs')) this.stepRuns.push(run);
    if (name === END_METADATA) this.disturbed = parseField('disturbed');
    if (name !== TRACE_METADATA) return;
    const { version, workflow = '', clock, origin } = fields;
    if (version !== String(TRACE_VERSION))
      throw new InputError(`${this.path}: ${describeUnsupportedVersion(version, TRACE_VERSION)}.`);
    this.header = {
      version: TRACE_VERSION,
      workflow,
      clock: clock === 'stepped' ? clock : 'realtime',
      params: parseField('params'),
      origin: origin === undefined ? undefined : parseField('origin'),
    };
  }

  private addChannel({ id, schemaId, metadata }: McapTypes.Channel): void {
    if (!this.header) throw notATrace(this.path);
    if (this.channels.has(id)) return;
    const schema = this.schemas.get(schemaId)!;
    const { aim = '', port = '', key = '' } = Object.fromEntries(metadata);
    this.channels.set(id, {
      channel: { aim, port, key, typeName: schema.name },
      type: parseWireType(schema),
    });
  }

  private toEntry({ channelId, sequence, logTime, data }: McapTypes.Message): TraceEntry {
    const { channel, type } = this.channels.get(channelId)!;
    const run = this.stepRuns.peek();
    if (!run) return { channel, type, sequence, timeMs: Number(logTime) / 1e6, step: undefined, data };
    const [messagesLeft, step, timeMs] = run;
    if (messagesLeft === 1) this.stepRuns.shift();
    else run[0] = messagesLeft - 1;
    return { channel, type, sequence, timeMs, step, data };
  }
}
