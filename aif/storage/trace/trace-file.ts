import type { McapTypes } from '@mcap/core';
import type { WireType } from '../../communication/codec/wire-type.js';
import { Fifo } from '../../communication/fifo.js';
import type { Graph } from '../../metadata/graph.js';
import { codeOf, describeFileError, InputError, isInputError, messageOf } from '../../platform/errors.js';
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
  /** The stepped clock's step. Without one, the time has been rounded to nanoseconds. */
  step?: number;
  data: Uint8Array;
}

export interface TraceHeader extends Pick<Graph, 'clock' | 'params'> {
  version: number;
  workflow: string;
  /** The first release recorded none. */
  origin?: TraceOrigin;
}

export function toTraceError(path: string, error: unknown): unknown {
  if (isInputError(error)) return error;
  const cause = codeOf(error)
    ? describeFileError(error)
    : `the trace is damaged (${messageOf(error)}). Record it again`;
  return new InputError(`${path}: ${cause}.`, { cause: error });
}

function typeOf(schema: McapTypes.Schema): WireType {
  const parsed: unknown = JSON.parse(Buffer.from(schema.data).toString());
  return (schema.encoding === 'jsonschema' ? { kind: 'json', schema: parsed } : parsed) as WireType;
}

/** One pass over a trace. Its fields are filled in as the pass comes to them. */
export class TraceFile {
  header: TraceHeader | undefined;
  isCutOff = false;
  disturbed: Disturbance[] = [];

  private readonly schemas = new Map<number, McapTypes.Schema>();
  private readonly channels = new Map<number, Pick<TraceEntry, 'channel' | 'type'>>();
  private readonly steps = new Fifo<StepRun>();

  constructor(private readonly path: string) {}

  async *entries(): AsyncGenerator<TraceEntry> {
    try {
      for await (const record of readRecords(this.path, () => (this.isCutOff = true))) {
        if (record.type === 'Message') yield this.entryOf(record);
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

  private addMetadata(name: string, facts: Record<string, string | undefined>): void {
    const parsed = <T>(key: string): T => JSON.parse(facts[key] ?? '') as T;
    if (name === STEPS_METADATA) for (const run of parsed<StepRun[]>('runs')) this.steps.push(run);
    if (name === END_METADATA) this.disturbed = parsed('disturbed');
    if (name !== TRACE_METADATA) return;
    const { version, workflow = '', clock, origin } = facts;
    if (version !== String(TRACE_VERSION)) {
      throw new InputError(
        `${this.path}: has version ${version}, and this release reads ${TRACE_VERSION}. Upgrade aif.`,
      );
    }
    this.header = {
      version: TRACE_VERSION,
      workflow,
      clock: clock === 'stepped' ? clock : 'realtime',
      params: parsed('params'),
      origin: origin === undefined ? undefined : parsed('origin'),
    };
  }

  private addChannel({ id, schemaId, metadata }: McapTypes.Channel): void {
    if (!this.header) throw notATrace(this.path);
    if (this.channels.has(id)) return;
    const schema = this.schemas.get(schemaId)!;
    const { aim = '', port = '', key = '' } = Object.fromEntries(metadata);
    this.channels.set(id, { channel: { aim, port, key, typeName: schema.name }, type: typeOf(schema) });
  }

  private entryOf({ channelId, sequence, logTime, data }: McapTypes.Message): TraceEntry {
    const run = this.steps.peek();
    if (run && --run[0] === 0) this.steps.shift();
    const { channel, type } = this.channels.get(channelId)!;
    return { channel, type, sequence, timeMs: run?.[2] ?? Number(logTime) / 1e6, step: run?.[1], data };
  }
}
