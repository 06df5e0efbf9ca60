import { readFileSync, writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { packagePath } from '../aif/paths.js';

export function markdownTable(header: string[], rows: (string | number)[][]): string {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |\n`).join('');
}

/** Replaces what stands between `<!-- NAME -->` and `<!-- end -->` in a page of the docs. */
export function writeResults(name: string, text: string, file = 'docs/results.md'): void {
  const path = packagePath(file);
  const page = readFileSync(path, 'utf8');
  const mark = `<!-- ${name} -->`;
  const from = page.indexOf(mark);
  if (from < 0) throw new Error(`${path} has no ${mark}`);
  writeFileSync(
    path,
    `${page.slice(0, from)}${mark}\n\n${text}\n${page.slice(page.indexOf('<!-- end -->', from))}`,
  );
}

/** As `writeResults`, and leaves the page as the lint wants it. */
export async function writeFormatted(file: string, name: string, text: string): Promise<void> {
  writeResults(name, text, file);
  const filepath = packagePath(file);
  const options = { ...(await resolveConfig(filepath)), filepath };
  writeFileSync(filepath, await format(readFileSync(filepath, 'utf8'), options));
}
