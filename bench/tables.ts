import { readFileSync, writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { packagePath } from '../aif/platform/paths.js';

export function percent(ratio: number): string {
  return `${(100 * ratio).toFixed(1)}%`;
}

export function markdownTable(header: string[], rows: (string | number)[][]): string {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |\n`).join('');
}

/** Replaces what stands between `<!-- NAME -->` and the next `<!-- end -->` in a page of the manual. */
export function replaceBlock(page: string, name: string, text: string): string {
  const mark = `<!-- ${name} -->`;
  const start = page.indexOf(mark);
  if (start < 0) throw new Error(`the page has no ${mark}`);
  return `${page.slice(0, start)}${mark}\n\n${text}\n${page.slice(page.indexOf('<!-- end -->', start))}`;
}

/** Puts a benchmark's tables into their block of docs/results.md, formatted as the lint wants them. */
export async function writeResults(name: string, text: string): Promise<void> {
  const filepath = packagePath('docs/results.md');
  const page = replaceBlock(readFileSync(filepath, 'utf8'), name, text);
  writeFileSync(filepath, await format(page, { ...(await resolveConfig(filepath)), filepath }));
}
