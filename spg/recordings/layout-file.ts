import { parseLayout } from '../game/check-layout.js';
import type { Layout, Mapping } from '../game/layout.generated.js';
import { checkMapping } from './mapping/check-mapping.js';

export const LAYOUT_FILE = 'recording.json';

/** A recording.json in its two parts. Models and messages get the layout alone, which is the same however it is logged. */
export interface LayoutFile {
  layout: Layout;
  mapping: Mapping;
}

export function parseLayoutFile(file: string, bytes: Uint8Array): LayoutFile {
  const { mapping = {}, ...layout } = parseLayout(file, bytes);
  checkMapping(file, mapping);
  return { layout, mapping };
}

/** A mapping takes version 2, which an earlier release refuses rather than misreads. */
export function formatLayoutFile({ layout, mapping }: LayoutFile): string {
  const document = Object.keys(mapping).length > 0 ? { ...layout, version: 2, mapping } : layout;
  return `${JSON.stringify(document, null, 2)}\n`;
}
