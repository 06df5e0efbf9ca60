import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Command, Option } from 'commander';
import { codeOf, createError, describeFileError, InputError, suggest } from '../../platform/errors.js';
import { checkOutput, type OutputKind, writeOutput } from '../../platform/output-file.js';
import { cutOffNotice, portName, traceInfo, type TracePort } from '../../storage/trace/trace-info.js';
import { readTrace, type TraceChannel } from '../../storage/trace/trace-reader.js';
import { collectValue, traceArgument } from '../options.js';
import { present, type Presenters, printJson, toJson } from '../printing.js';

/**
 * By the name of a format, a function that writes a trace as a new folder, and resolves to its number of
 * rows.
 */
export type TraceExporters = Record<string, (trace: string, folder: string) => Promise<number>>;

interface Flags {
  format: string;
  output?: string;
  port?: string[];
  json?: boolean;
}

const EXPORTED_LINES: OutputKind = {
  name: 'the JSON lines of a trace',
  option: '--output',
  matches: (head) => /^\{"aim":".*?","port":"/.test(head),
};

/** A pattern is `AIM.Port`, an AIM, or a composite. */
function portFilter(patterns: string[] | undefined, ports: TracePort[]): (channel: TraceChannel) => boolean {
  const matches = (pattern: string, source: Pick<TracePort, 'aim' | 'port'>): boolean =>
    [portName(source), source.aim].includes(pattern) || source.aim.startsWith(`${pattern}/`);
  const unknown = patterns?.find((pattern) => !ports.some((port) => matches(pattern, port)));
  if (unknown !== undefined)
    throw new InputError(
      `--port ${unknown}: the trace holds no message of it. ${suggest(unknown, ports.map(portName))}`,
    );
  return (channel) => patterns?.some((pattern) => matches(pattern, channel)) ?? true;
}

async function exportLines(
  trace: string,
  output: string | undefined,
  filter: (channel: TraceChannel) => boolean,
  presenters: Presenters,
): Promise<number> {
  let rows = 0;
  async function* lines(): AsyncGenerator<string> {
    for await (const { channel, sequence, timeMs, value } of readTrace(trace, { filter, onCutOff() {} })) {
      const { aim, port, key, typeName: type } = channel;
      rows++;
      yield `${toJson({ aim, port, key, type, sequence, timeMs, message: present(presenters, channel, value) })}\n`;
    }
  }
  if (output === undefined) await pipeline(lines, process.stdout, { end: false });
  else {
    await mkdir(dirname(output), { recursive: true });
    await writeOutput(output, EXPORTED_LINES, lines());
  }
  return rows;
}

async function execute(
  trace: string,
  flags: Flags,
  presenters: Presenters,
  exporters: TraceExporters,
): Promise<void> {
  const { format, output } = flags;
  const exporter = exporters[format];
  if (output === undefined && (exporter || flags.json))
    throw new InputError(
      `${exporter ? `--format ${format}` : '--json'} needs a place to write to. Give --output.`,
    );
  if (exporter && flags.port)
    throw new InputError(`--port does not apply to --format ${format}. Leave it out.`);
  try {
    if (!exporter && output !== undefined)
      await checkOutput(output, EXPORTED_LINES, { 'the trace itself': trace });
    // The whole trace is checked first, so that a bad one gives no output.
    const { ports, cutOff } = await traceInfo(trace);
    if (cutOff) process.stderr.write(`warning: ${cutOffNotice(trace)}\n`);
    const rows = await (exporter?.(trace, output!) ??
      exportLines(trace, output, portFilter(flags.port, ports), presenters));
    if (flags.json) printJson({ format, output, rows, cutOff });
    else if (output !== undefined) process.stderr.write(`Wrote ${rows} rows to ${output}.\n`);
  } catch (error) {
    // As in `aif trace export ... | head`: nobody is reading any more.
    if (codeOf(error) === 'EPIPE') return;
    if (codeOf(error) === undefined) throw error;
    const message = `${output ?? 'standard output'}: cannot be written: ${describeFileError(error)}.`;
    // A failed write is the machine's doing, as with a full disk. Any other failure comes from a bad path.
    const isInputError = (error as NodeJS.ErrnoException).syscall !== 'write';
    throw createError({ message, isInputError }, { cause: error });
  }
}

export function traceExportCommand(presenters: Presenters, exporters: TraceExporters): Command {
  const formats = ['jsonl', ...Object.keys(exporters)];
  return new Command('export')
    .description("write a trace's messages as JSON lines, or in another format")
    .addArgument(traceArgument())
    .addOption(new Option('--format <format>', 'the format to write').choices(formats).default('jsonl'))
    .option(
      '-o, --output <path>',
      'the file for JSON lines (default: standard output), or the new folder for any other format',
    )
    .option(
      '--port <aim.port>',
      'export only this port, AIM or composite, for JSON lines (repeatable)',
      collectValue,
    )
    .option('--json', 'print a summary of what was written as one JSON document; this needs --output')
    .action((trace: string, flags: Flags) => execute(trace, flags, presenters, exporters));
}
