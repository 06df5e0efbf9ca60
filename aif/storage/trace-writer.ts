import { type FileHandle, mkdir, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { McapWriter } from '@mcap/core';
import type { PortSpec } from '../communication/output-port.js';
import { fileFault, InputError } from '../errors.js';
import type { Graph } from '../metadata/graph.js';
import type { MessageInfo } from '../sdk/aim.js';
import {
  loadZstd,
  MESSAGE_ENCODING,
  SCHEMA_ENCODING,
  TRACE_METADATA,
  TRACE_VERSION,
} from './trace-format.js';

const CHUNK_BYTES = 1024 * 1024;

/** Writes a run's messages to an MCAP file. Await each call before the next. */
export class TraceWriter {
  private readonly schemas = new Map<string, number>();
  private readonly channels = new Map<string, number>();

  private constructor(
    private readonly path: string,
    private readonly file: FileHandle,
    private readonly mcap: McapWriter,
  ) {}

  static async create(
    path: string,
    { name, clock, params }: Pick<Graph, 'name' | 'clock' | 'params'>,
  ): Promise<TraceWriter> {
    const zstd = await loadZstd();
    let file: FileHandle | undefined;
    try {
      await mkdir(dirname(path), { recursive: true });
      const handle = (file = await open(path, 'w'));
      let position = 0n;
      const mcap = new McapWriter({
        writable: {
          position: () => position,
          async write(bytes) {
            await handle.writeFile(bytes);
            position += BigInt(bytes.length);
          },
        },
        chunkSize: CHUNK_BYTES,
        compressChunk: (chunk) => ({ compression: 'zstd', compressedData: zstd.compress(chunk) }),
      });
      await mcap.start({ profile: '', library: 'aif-runtime' });
      const facts = { version: String(TRACE_VERSION), workflow: name, clock, params: JSON.stringify(params) };
      await mcap.addMetadata({ name: TRACE_METADATA, metadata: new Map(Object.entries(facts)) });
      return new TraceWriter(path, file, mcap);
    } catch (error) {
      await file?.close();
      throw new InputError(`${path}: cannot write a trace: ${fileFault(error)}.`, { cause: error });
    }
  }

  async write(
    port: PortSpec,
    { sender, key, sequence, timeMs }: MessageInfo,
    data: Uint8Array,
  ): Promise<void> {
    const logTime = BigInt(Math.round(Math.max(0, timeMs) * 1e6));
    try {
      const name = JSON.stringify([sender, port.name, key]);
      const channelId = this.channels.get(name) ?? (await this.addChannel(name, sender, port, key));
      await this.mcap.addMessage({
        channelId,
        sequence: sequence % 2 ** 32,
        logTime,
        publishTime: logTime,
        data,
      });
    } catch (error) {
      throw new Error(`${this.path}: cannot write the trace: ${fileFault(error)}`, { cause: error });
    }
  }

  async close(): Promise<void> {
    try {
      await this.mcap.end();
    } finally {
      await this.file.close();
    }
  }

  private async addChannel(name: string, aim: string, port: PortSpec, key: string): Promise<number> {
    if (this.channels.size > 0xfffe)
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
    this.channels.set(name, id);
    return id;
  }
}
