import { createReadStream } from 'node:fs';
import { hasMcapPrefix, MCAP_MAGIC, McapStreamReader, type McapTypes } from '@mcap/core';
import { type Codec, compileCodec } from '../communication/codec.js';
import type { WireType } from '../communication/wire-type.js';
import { codeOf, fileFault, InputError, isInputError, messageOf } from '../errors.js';
import { loadZstd, TRACE_METADATA, TRACE_VERSION } from './trace-format.js';

export interface TraceChannel {
  aim: string;
  port: string;
  key: string;
  typeName: string;
}

export interface TraceMessage {
  channel: TraceChannel;
  sequence: number;
  timeMs: number;
  value: unknown;
}

export interface TraceOptions {
  /** Only these channels are decoded. */
  filter?: (channel: TraceChannel) => boolean;
  /** Called when the file stops short, after every whole chunk has been read. Without it, that is an error. */
  onCutOff?: () => void;
}

type McapRecord = McapTypes.TypedMcapRecord;

async function* readRecords(path: string, onCutOff: TraceOptions['onCutOff']): AsyncGenerator<McapRecord> {
  const zstd = await loadZstd();
  const reader = new McapStreamReader({
    decompressHandlers: { zstd: (bytes, size) => zstd.decompress(bytes, size) },
  });
  let isMcap: boolean | undefined;
  for await (const chunk of createReadStream(path, { highWaterMark: 1024 * 1024 }) as AsyncIterable<Buffer>) {
    isMcap ??=
      chunk.length >= MCAP_MAGIC.length && hasMcapPrefix(new DataView(chunk.buffer, chunk.byteOffset));
    if (!isMcap) break;
    reader.append(chunk);
    for (let record = reader.nextRecord(); record; record = reader.nextRecord()) yield record;
  }
  if (!isMcap) throw notATrace(path);
  if (reader.done()) return;
  if (!onCutOff) throw new InputError(`${path}: the trace is cut off. Record it again.`);
  onCutOff();
}

function notATrace(path: string): InputError {
  return new InputError(`${path}: is not a trace. Make one with "aif run WORKFLOW --record FILE".`);
}

function typeOf(schema: McapTypes.Schema): WireType {
  const parsed: unknown = JSON.parse(Buffer.from(schema.data).toString());
  return (schema.encoding === 'jsonschema' ? { kind: 'json', schema: parsed } : parsed) as WireType;
}

/** Streams the decoded messages of a trace, in the order in which they were recorded. */
export async function* readTrace(
  path: string,
  { filter, onCutOff }: TraceOptions = {},
): AsyncGenerator<TraceMessage> {
  const schemas = new Map<number, McapTypes.Schema>();
  const wanted = new Map<number, { channel: TraceChannel; codec: Codec }>();
  let version: string | undefined;
  try {
    for await (const record of readRecords(path, onCutOff)) {
      if (record.type === 'Metadata' && record.name === TRACE_METADATA) {
        version = record.metadata.get('version');
        if (version === String(TRACE_VERSION)) continue;
        throw new InputError(
          `${path}: has version ${version}, and this release reads ${TRACE_VERSION}. Upgrade aif.`,
        );
      } else if (record.type === 'Schema') {
        schemas.set(record.id, record);
      } else if (record.type === 'Channel' && !wanted.has(record.id)) {
        if (version === undefined) throw notATrace(path);
        const schema = schemas.get(record.schemaId)!;
        const { aim = '', port = '', key = '' } = Object.fromEntries(record.metadata);
        const channel = { aim, port, key, typeName: schema.name };
        if (filter?.(channel) ?? true)
          wanted.set(record.id, { channel, codec: compileCodec(typeOf(schema)) });
      } else if (record.type === 'Message') {
        const reading = wanted.get(record.channelId);
        if (!reading) continue;
        const value = reading.codec.decode(record.data);
        yield {
          channel: reading.channel,
          sequence: record.sequence,
          timeMs: Number(record.logTime) / 1e6,
          value,
        };
      }
    }
  } catch (error) {
    if (isInputError(error)) throw error;
    const cause = codeOf(error)
      ? fileFault(error)
      : `the trace is damaged (${messageOf(error)}). Record it again`;
    throw new InputError(`${path}: ${cause}.`, { cause: error });
  }
}
