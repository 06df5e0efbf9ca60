import { extname } from 'node:path';
import { Command, Option } from 'commander';
import { formatWarning } from '../../metadata/findings.js';
import { describeFileError, InputError, isInputError } from '../../platform/errors.js';
import { type OutputKind, writeOutput } from '../../platform/output-file.js';
import {
  DRAWING_FORMATS,
  type DrawingFormat,
  type DrawOptions,
  drawWorkflow,
} from '../../tools/drawing/draw-workflow.js';
import { setOption, swapOption, workflowArgument } from '../options.js';
import { printJson } from '../printing.js';

interface Flags extends DrawOptions {
  output?: string;
  json?: boolean;
}

const FORMAT_BY_EXTENSION: Record<string, DrawingFormat> = { '.svg': 'svg', '.dot': 'dot', '.gv': 'dot' };

const DRAWING: OutputKind = {
  name: 'a drawing',
  option: '--output',
  matches: (head) => /^(flowchart |digraph |<svg\b|<\?xml[^]*<svg\b)/.test(head),
};

async function save(file: string, text: string): Promise<void> {
  await writeOutput(file, DRAWING, text).catch((error: unknown) => {
    throw isInputError(error)
      ? error
      : new InputError(`${file}: ${describeFileError(error)}.`, { cause: error });
  });
}

async function execute(workflow: string, { output, json, ...options }: Flags): Promise<void> {
  const format = options.format ?? FORMAT_BY_EXTENSION[extname(output ?? '').toLowerCase()] ?? 'mermaid';
  const { text, warnings } = await drawWorkflow(workflow, { ...options, format });
  if (output !== undefined) await save(output, text);
  if (json) return printJson({ format, text, warnings });
  for (const warning of warnings) process.stderr.write(`${formatWarning(warning)}\n`);
  if (output === undefined) process.stdout.write(text);
}

export function graphCommand(): Command {
  const formatHelp =
    "the format of the drawing; svg needs no Graphviz, and holds up to 1,000 boxes and links (default: by the output file's extension, or else mermaid)";
  return new Command('graph')
    .summary('draw a workflow as Mermaid, DOT or SVG')
    .description(
      'draw a workflow as Mermaid, DOT or SVG. A dashed link may drop messages, and a dotted box is an AIM whose descriptor was not found',
    )
    .addArgument(workflowArgument())
    .addOption(new Option('--format <format>', formatHelp).choices(DRAWING_FORMATS))
    .option('-o, --output <file>', 'write the drawing to this file (default: standard output)')
    .addOption(setOption())
    .addOption(swapOption())
    .option('--json', 'print the drawing and the warnings as one JSON document')
    .action(execute);
}
