import type { Box, Diagram } from './diagram.js';

const STYLES: Record<Box['kind'], string> = {
  aim: '',
  unknown: ', style="rounded,dotted"',
  port: ', shape=ellipse, fillcolor="#fff4d6"',
  composite: 'style="rounded,filled"; color="#8c959f"; fillcolor="#f6f8fa";',
};

/** Graphviz reads backslashes and HTML entities even inside quotes. */
function quoted(...lines: string[]): string {
  return `"${lines.map((line) => line.replace(/["\\]/g, '\\$&').replaceAll('&', '&amp;')).join('\\n')}"`;
}

function boxLines({ id, kind, lines, boxes }: Box): string[] {
  if (kind !== 'composite') return [`${id} [label=${quoted(...lines)}${STYLES[kind]}];`];
  const body = [`label=${quoted(...lines)}; ${STYLES[kind]}`, ...boxes.flatMap(boxLines)];
  return [`subgraph cluster_${id} {`, ...body.map((line) => `  ${line}`), '}'];
}

export function toDot({ title, boxes, arrows }: Diagram): string {
  const body = [
    `graph [label=${quoted(title)}, labelloc=t, rankdir=LR, fontname=Helvetica];`,
    // The margin leaves room for a wider font, in case the viewer does not have Helvetica.
    'node [shape=box, margin="0.25,0.06", style="rounded,filled", fillcolor="#ddebff", fontname=Helvetica];',
    'edge [fontname=Helvetica, fontsize=10, color="#57606a"];',
    ...boxes.flatMap(boxLines),
    ...arrows.map(
      ({ from, to, label, isLossy }) =>
        `${from} -> ${to} [label=${quoted(label)}${isLossy ? ', style=dashed' : ''}];`,
    ),
  ];
  return `digraph workflow {\n${body.map((line) => `  ${line}\n`).join('')}}\n`;
}
