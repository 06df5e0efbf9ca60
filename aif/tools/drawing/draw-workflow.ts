import type { Finding } from '../../metadata/findings.js';
import { outlineWorkflow } from '../../metadata/load-workflow.js';
import type { Overrides } from '../../metadata/overrides/apply-overrides.js';
import { InputError, suggest } from '../../platform/errors.js';
import { type Box, type Diagram, toDiagram } from './diagram.js';
import { toDot } from './dot.js';
import { toMermaid } from './mermaid.js';

export const DRAWING_FORMATS = ['mermaid', 'dot', 'svg'] as const;
export type DrawingFormat = (typeof DRAWING_FORMATS)[number];

export interface DrawOptions extends Overrides {
  /** `mermaid` by default. */
  format?: DrawingFormat;
}

/** The time that a layout takes grows steeply with its size. */
const MAX_SVG_ELEMENTS = 1000;

function countBoxes(boxes: Box[]): number {
  return boxes.reduce((sum, box) => sum + 1 + countBoxes(box.boxes), 0);
}

async function toSvg(diagram: Diagram): Promise<string> {
  if (countBoxes(diagram.boxes) + diagram.arrows.length > MAX_SVG_ELEMENTS) {
    throw new InputError(
      `${diagram.title} has over ${MAX_SVG_ELEMENTS} AIMs and links, too many for SVG. Use --format dot, or draw one composite.`,
    );
  }
  const { instance } = await import('@viz-js/viz');
  return (await instance()).renderString(toDot(diagram), { format: 'svg' });
}

/** Draws a workflow or one AIM. A sub-AIM that is not found is a warning; any other error throws an `InputError`. */
export async function drawWorkflow(
  workflow: string,
  { format = 'mermaid', ...overrides }: DrawOptions = {},
): Promise<{ text: string; warnings: Finding[] }> {
  if (!DRAWING_FORMATS.includes(format))
    throw new InputError(`there is no format "${format}". ${suggest(format, DRAWING_FORMATS)}`);
  const { resolved, warnings } = outlineWorkflow(workflow, overrides);
  const render = { mermaid: toMermaid, dot: toDot, svg: toSvg }[format];
  return { text: await render(toDiagram(resolved)), warnings };
}
