import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { MCAP_MAGIC, McapWriter } from '@mcap/core';
import type { MessageInfo } from '../../communication/links/envelope.js';
import type { PortSpec } from '../../communication/links/output-port.js';
import type { Graph } from '../../metadata/graph.js';
import { withoutSecrets } from '../../metadata/secrets.js';
import { describeFileError, InputError, isInputError } from '../../platform/errors.js';
import { checkOutput, type InputPaths, OutputFile, type OutputKind } from '../../platform/output-file.js';
import { createSerialQueue } from '../../platform/serial-queue.js';
import { type CausalInfo, inCausalOrder } from './causal-order.js';
import {
  type Compression,
  type Disturbance,
  END_METADATA,
  loadZstd,
  MESSAGE_ENCODING,
  SCHEMA_ENCODING,
  type StepRun,
  STEPS_METADATA,
  TRACE_METADATA,
  TRACE_VERSION,
} from './trace-format.js';
import type { TraceOrigin } from './trace-origin.js';

const CHUNK_BYTES = 1024 * 1024;
/**
 * A message is buffered for one to two of these periods, so that a cause that arrives late can still be put
 * before it.
 */
const FLUSH_MS = 500;
/** The memory that a buffered message takes beyond its payload. */
const OVERHEAD_BYTES = 256;

const MAX_CHANNELS = 0xffff;

const LIBRARY = 'aif-runtime';
/** Other programs write MCAP too, so a file counts as a trace only if its header names our library. */
const TRACE_KIND: OutputKind = {
  name: 'a trace',
  option: '--record',
  matches(head) {
    const magic = String.fromCharCode(...MCAP_MAGIC);
    return head === magic || (head.startsWith(magic) && head.includes(LIBRARY));
  },
};

type RecordedInfo = MessageInfo & CausalInfo & { step?: number };
type BufferedMessage = RecordedInfo & { port: PortSpec; data: Uint8Array };

function encodeStepRuns(messages: BufferedMessage[]): StepRun[] {
  const runs: { count: number; step: number; timeMs: number }[] = [];
  for (const { step = 0, timeMs } of messages) {
    const last = runs.at(-1);
    if (last?.step === step && last.timeMs === timeMs) last.count++;
    else runs.push({ count: 1, step, timeMs });
  }
  return runs.map(({ count, step, timeMs }) => [count, step, timeMs]);
}

function toWriteError(path: string, error: unknown): unknown {
  if (isInputError(error)) return error;
  return new InputError(`${path}: cannot write a trace: ${describeFileError(error)}.`, { cause: error });
}

/** Refuses a path at which a trace would destroy something else. */
export async function checkTracePath(path: string, { aims }: Pick<Graph, 'aims'>): Promise<void> {
  const inputs: InputPaths = {};
  for (const { name, resources } of aims) {
    for (const [parameter, resource] of Object.entries(resources))
      inputs[`what ${name} reads as "${parameter}"`] = resource.absolute;
  }
  await checkOutput(path, TRACE_KIND, inputs).catch((error: unknown) => {
    throw toWriteError(path, error);
  });
}

/**
 * Writes a run's messages to an MCAP file, each within about a second. Await each call before the next.
 * An earlier trace at the path stays as it is until `commit` or `close`.
 */
export class TraceWriter {
  private readonly mcap: McapWriter;
  private readonly schemas = new Map<string, number>();
  private readonly channels = new Map<string, number>();
  private readonly enqueue = createSerialQueue();
  private buffer: BufferedMessage[] = [];
  private bufferedBytes = 0;
  /** How many of the buffered messages have already waited through a flush, and are written by the next. */
  private dueCount = 0;
  private chunkLimit = CHUNK_BYTES;
  private timer: NodeJS.Timeout | undefined;
  /** Nothing is written after a failure, so that the file is only cut off, and not damaged. */
  private failure: { cause: unknown } | undefined;

  private constructor(
    private readonly path: string,
    private readonly file: OutputFile,
    private readonly isStepped: boolean,
    zstd: Compression,
  ) {
    let position = 0n;
    this.mcap = new McapWriter({
      writable: {
        position: () => position,
        async write(bytes) {
          await file.write(bytes);
          position += BigInt(bytes.length);
        },
      },
      // The library has no call that closes a chunk, but it reads this limit after each message.
      chunkSize: { valueOf: () => this.chunkLimit } as number,
      compressChunk: (chunk) => ({ compression: 'zstd', compressedData: zstd.compress(chunk) }),
    });
  }

  static async create(
    path: string,
    { name, clock, params, secrets }: Pick<Graph, 'name' | 'clock' | 'params' | 'secrets'>,
    origin?: TraceOrigin,
  ): Promise<TraceWriter> {
    const zstd = await loadZstd();
    let file: OutputFile | undefined;
    try {
      await mkdir(dirname(path), { recursive: true });
      file = await OutputFile.open(path, TRACE_KIND);
      const writer = new TraceWriter(path, file, clock === 'stepped', zstd);
      await writer.mcap.start({ profile: '', library: LIBRARY });
      await writer.addMetadata(TRACE_METADATA, {
        version: String(TRACE_VERSION),
        workflow: name,
        clock,
        params: JSON.stringify(withoutSecrets(params, secrets)),
        ...(origin && { origin: JSON.stringify(origin) }),
      });
      // A failure of a timed flush is stored, and thrown by the next call.
      writer.timer = setInterval(
        () => void writer.flush(writer.dueCount).catch(() => undefined),
        FLUSH_MS,
      ).unref();
      return writer;
    } catch (error) {
      await file?.close();
      throw toWriteError(path, error);
    }
  }

  async write(port: PortSpec, info: RecordedInfo, data: Uint8Array): Promise<void> {
    this.buffer.push({ ...info, port, data });
    this.bufferedBytes += data.length + OVERHEAD_BYTES;
    if (this.bufferedBytes < 2 * CHUNK_BYTES && !this.failure) return;
    try {
      await this.flush(Math.ceil(this.buffer.length / 2));
    } catch (error) {
      throw new Error(`${this.path}: cannot write the trace: ${describeFileError(error)}`, { cause: error });
    }
  }

  /** Replaces any earlier trace at the path with this one. A failure is stored, and thrown by the next call. */
  commit(): Promise<void> {
    return this.enqueue(async () => {
      if (!this.failure) await this.file.commit().catch((cause: unknown) => (this.failure = { cause }));
    });
  }

  /** Closes the file without committing it, which leaves the path as it was found. */
  discard(): Promise<void> {
    clearInterval(this.timer);
    return this.enqueue(() => this.file.close());
  }

  async close(aims: Disturbance[] = []): Promise<void> {
    clearInterval(this.timer);
    const disturbed = aims
      .filter(({ dropped, restarts, swaps }) => dropped + restarts + swaps > 0)
      .map(({ name, dropped, restarts, swaps }) => ({ name, dropped, restarts, swaps }));
    try {
      await this.flush(Infinity);
      await this.addMetadata(END_METADATA, { disturbed: JSON.stringify(disturbed) });
      await this.mcap.end();
      await this.file.commit();
    } finally {
      await this.file.close();
    }
  }

  /** Writes the first `count` buffered messages, in causal order, and closes their chunk. */
  private flush(count: number): Promise<void> {
    this.buffer = inCausalOrder(this.buffer);
    const messages = this.buffer.splice(0, count);
    this.dueCount = this.buffer.length;
    for (const { data } of messages) this.bufferedBytes -= data.length + OVERHEAD_BYTES;
    return this.enqueue(async () => {
      if (!this.failure)
        await this.addMessages(messages).catch((cause: unknown) => (this.failure = { cause }));
      if (this.failure) throw this.failure.cause;
    });
  }

  private async addMessages(messages: BufferedMessage[]): Promise<void> {
    if (this.isStepped && messages.length > 0)
      await this.addMetadata(STEPS_METADATA, { runs: JSON.stringify(encodeStepRuns(messages)) });
    for (const message of messages) {
      const { sender, port, key, sequence, timeMs, data } = message;
      const channelKey = JSON.stringify([sender, port.name, key]);
      const channelId =
        this.channels.get(channelKey) ?? (await this.addChannel(channelKey, sender, port, key));
      const logTime = BigInt(Math.round(Math.max(0, timeMs) * 1e6));
      // A limit of 0 makes the library close the chunk after the last message.
      this.chunkLimit = message === messages.at(-1) ? 0 : CHUNK_BYTES;
      await this.mcap.addMessage({
        channelId,
        sequence: sequence % 2 ** 32,
        logTime,
        publishTime: logTime,
        data,
      });
    }
  }

  private addMetadata(name: string, fields: Record<string, string>): Promise<void> {
    return this.mcap.addMetadata({ name, metadata: new Map(Object.entries(fields)) });
  }

  private async addChannel(channelKey: string, aim: string, port: PortSpec, key: string): Promise<number> {
    if (this.channels.size >= MAX_CHANNELS)
      throw new Error('MCAP holds at most 65,535 channels, one for each port and key');
    const { type, typeName } = port;
    const isJson = type.kind === 'json';
    const schema = JSON.stringify(isJson ? type.schema : type);
    const schemaId =
      this.schemas.get(typeName + schema) ??
      (await this.mcap.registerSchema({
        name: typeName,
        encoding: isJson ? 'jsonschema' : SCHEMA_ENCODING,
        data: Buffer.from(schema),
      }));
    this.schemas.set(typeName + schema, schemaId);
    const id = await this.mcap.registerChannel({
      topic: `${aim}.${port.name}${key && `/${key}`}`,
      schemaId,
      messageEncoding: isJson ? 'json' : MESSAGE_ENCODING,
      metadata: new Map(Object.entries({ aim, port: port.name, key })),
    });
    this.channels.set(channelKey, id);
    return id;
  }
}
