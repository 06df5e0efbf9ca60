import type { Arrow, Box, Diagram } from './diagram.js';

/** Inside quotes Mermaid still reads HTML, Markdown, icons, formulas, and a line that says "direction TB". */
const NOT_PLAIN = /[^\p{L}\p{N} _.,/()×→-]|(?<![\p{L}\p{N}])_|(?<=direction) |^[ -]|(?<=^\d+)[.)]/gu;

function quoted(...lines: string[]): string {
  const plain = lines.map((line) => line.replace(NOT_PLAIN, (character) => `#${character.codePointAt(0)};`));
  return `"${plain.join('<br>') || ' '}"`;
}

function boxLines({ id, kind, lines, boxes }: Box): string[] {
  const label = quoted(...lines);
  if (kind === 'port') return [`${id}([${label}])`];
  if (kind === 'aim') return [`${id}[${label}]`];
  if (kind === 'unknown') return [`${id}[${label}]`, `style ${id} fill:none,stroke-dasharray:2 3`];
  return [`subgraph ${id} [${label}]`, ...boxes.flatMap(boxLines).map((line) => `  ${line}`), 'end'];
}

function arrowLine({ from, to, label, isLossy }: Arrow): string {
  return `${from} ${isLossy ? '-.->' : '-->'}${label && `|${quoted(label)}|`} ${to}`;
}

export function toMermaid({ boxes, arrows }: Diagram): string {
  const body = [...boxes.flatMap(boxLines), ...arrows.map(arrowLine)];
  return `flowchart LR\n${body.map((line) => `  ${line}\n`).join('')}`;
}
