import { parseLayout } from '../game/check-layout.js';
import type { Layout, Mapping } from '../game/layout.generated.js';
import { checkMapping } from './mapping/check-mapping.js';

export const LAYOUT_FILE = 'recording.json';

/**
 * The two parts of a recording.json. Models and messages get only the layout, which does not depend on the log
 * format.
 */
export interface LayoutFile {
  layout: Layout;
  mapping: Mapping;
}

export function parseLayoutFile(file: string, bytes: Uint8Array): LayoutFile {
  const { mapping = {}, ...layout } = parseLayout(file, bytes);
  checkMapping(file, mapping);
  return { layout, mapping };
}

/** A file with a mapping gets version 2, so that a release without mappings refuses it instead of misreading it. */
export function formatLayoutFile({ layout, mapping }: LayoutFile): string {
  const document = Object.keys(mapping).length > 0 ? { ...layout, version: 2, mapping } : layout;
  return `${JSON.stringify(document, null, 2)}\n`;
}
