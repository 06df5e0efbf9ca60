import { type Codec, compileCodec } from '../../communication/codec/codec.js';
import { InputError } from '../../platform/errors.js';
import { toTraceError, type TraceChannel, type TraceEntry, TraceFile } from './trace-file.js';

export type { TraceChannel };

export interface TraceMessage {
  channel: TraceChannel;
  sequence: number;
  timeMs: number;
  value: unknown;
}

export interface TraceOptions {
  /** Only these channels are decoded. */
  filter?: (channel: TraceChannel) => boolean;
  /**
   * Called if the file is cut off, after every whole chunk has been read. Without this callback, a cut-off
   * file is an error.
   */
  onCutOff?: () => void;
}

/** Decodes a trace's entries, each by the type that it was recorded with. */
export function createDecoder(path: string): (entry: TraceEntry) => unknown {
  const codecs = new Map<TraceEntry['type'], Codec>();
  return ({ type, data }) => {
    try {
      if (!codecs.has(type)) codecs.set(type, compileCodec(type));
      return codecs.get(type)!.decode(data);
    } catch (error) {
      throw toTraceError(path, error);
    }
  };
}

/** Streams the decoded messages of a trace, in the order in which they were recorded. */
export async function* readTrace(
  path: string,
  { filter, onCutOff }: TraceOptions = {},
): AsyncGenerator<TraceMessage> {
  const file = new TraceFile(path);
  const decode = createDecoder(path);
  const isSelected = new Map<TraceChannel, boolean>();
  for await (const entry of file.entries()) {
    const { channel, sequence, timeMs } = entry;
    if (!isSelected.has(channel)) isSelected.set(channel, filter?.(channel) ?? true);
    if (isSelected.get(channel)) yield { channel, sequence, timeMs, value: decode(entry) };
  }
  if (!file.isCutOff) return;
  if (!onCutOff) throw new InputError(`${path}: the trace is cut off. Record it again.`);
  onCutOff();
}
