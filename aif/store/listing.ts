import { createHash } from 'node:crypto';
import { closeSync, fstatSync, openSync, readdirSync, readlinkSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../platform/hash.js';

const BLOCK_BYTES = 1024 * 1024;

/** By path: `file SHA256`, `executable SHA256` or `link TARGET`. */
export type Listing = Map<string, string>;

export function hasExecuteBit(mode: number): boolean {
  return (mode & 0o100) !== 0;
}

function describeFile(path: string, block: Buffer): string {
  const file = openSync(path, 'r');
  try {
    const hash = createHash('sha256');
    for (let size; (size = readSync(file, block)) > 0;) hash.update(block.subarray(0, size));
    return `${hasExecuteBit(fstatSync(file).mode) ? 'executable' : 'file'} ${hash.digest('hex')}`;
  } finally {
    closeSync(file);
  }
}

/** Hashes every file below `root`, and follows no link. */
export function listFiles(root: string): Listing {
  const listing: Listing = new Map();
  const block = Buffer.allocUnsafe(BLOCK_BYTES);
  const walk = (prefix: string): void => {
    for (const entry of readdirSync(join(root, prefix), { withFileTypes: true })) {
      const path = prefix + entry.name;
      if (entry.isDirectory()) walk(`${path}/`);
      else if (entry.isSymbolicLink()) listing.set(path, `link ${readlinkSync(join(root, path))}`);
      else listing.set(path, entry.isFile() ? describeFile(join(root, path), block) : 'special');
    }
  };
  walk('');
  return listing;
}

/** One hash over paths, contents and execute bits. No path or target can hold the NUL that parts them. */
export function hashPackage(listing: Listing): string {
  const rows = [...listing].map(([path, facts]) => `${path}\0${facts}\0`);
  return sha256(rows.sort().join(''));
}

/** The first file that is not as pinned, and what became of it. */
export function firstChange(pinned: Listing, found: Listing): { path: string; fate: string } | undefined {
  for (const [path, facts] of pinned) {
    if (found.get(path) !== facts) return { path, fate: found.has(path) ? 'changed' : 'removed' };
  }
  const added = [...found.keys()].find((path) => !pinned.has(path));
  return added === undefined ? undefined : { path: added, fate: 'added' };
}
