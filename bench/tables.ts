import { readFileSync, writeFileSync } from 'node:fs';
import { packagePath } from '../aif/paths.js';

export function markdownTable(header: string[], rows: (string | number)[][]): string {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |\n`).join('');
}

/** Replaces what stands between `<!-- NAME -->` and `<!-- end -->` in docs/results.md. */
export function writeResults(name: string, text: string): void {
  const path = packagePath('docs/results.md');
  const page = readFileSync(path, 'utf8');
  const mark = `<!-- ${name} -->`;
  const from = page.indexOf(mark);
  if (from < 0) throw new Error(`${path} has no ${mark}`);
  writeFileSync(
    path,
    `${page.slice(0, from)}${mark}\n\n${text}\n${page.slice(page.indexOf('<!-- end -->', from))}`,
  );
}
