import { readFileSync, writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { packagePath } from '../aif/platform/paths.js';

export function markdownTable(header: string[], rows: (string | number)[][]): string {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |\n`).join('');
}

/** Replaces what stands between `<!-- NAME -->` and `<!-- end -->` in a page of the docs, as the lint wants it. */
export async function writeResults(name: string, text: string, file = 'docs/results.md'): Promise<void> {
  const filepath = packagePath(file);
  const page = readFileSync(filepath, 'utf8');
  const mark = `<!-- ${name} -->`;
  const from = page.indexOf(mark);
  if (from < 0) throw new Error(`${filepath} has no ${mark}`);
  const changed = `${page.slice(0, from)}${mark}\n\n${text}\n${page.slice(page.indexOf('<!-- end -->', from))}`;
  writeFileSync(filepath, await format(changed, { ...(await resolveConfig(filepath)), filepath }));
}
