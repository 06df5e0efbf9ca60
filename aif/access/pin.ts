import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import type { ResourcePath } from '../metadata/graph.js';
import { describeFileError, InputError } from '../platform/errors.js';
import type { Resource, ResourceFile } from './access.js';
import { createResource, hashListing, type PinnedResource } from './resource.js';

const RESOURCE_LIMITS = {
  entries: 20_000,
  depth: 16,
  fileBytes: 1024 ** 3,
  totalBytes: 8 * 1024 ** 3,
};

/**
 * Lists the files below a folder. Hidden files are skipped, since they belong to an editor, to version
 * control or to a write in progress. `node_modules` is skipped too, since it would take a game's folder past
 * the limits.
 */
async function listFolder(root: string): Promise<Omit<ResourceFile, 'hash'>[]> {
  const files: Omit<ResourceFile, 'hash'>[] = [];
  let entries = 0;
  const walk = async (prefix: string, depth: number): Promise<void> => {
    if (depth > RESOURCE_LIMITS.depth) throw new Error(`folders nest deeper than ${RESOURCE_LIMITS.depth}`);
    for (const name of (await readdir(join(root, prefix))).sort()) {
      if (name.startsWith('.') || name === 'node_modules') continue;
      if (++entries > RESOURCE_LIMITS.entries) throw new Error(`holds over ${RESOURCE_LIMITS.entries} files`);
      const info = await stat(join(root, prefix, name));
      if (info.isDirectory()) await walk(`${prefix}${name}/`, depth + 1);
      else if (info.isFile()) files.push({ path: prefix + name, size: info.size });
    }
  };
  await walk('', 0);
  return files;
}

async function hashFile(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk as Buffer);
  return hash.digest('hex');
}

/** Lists and hashes a file or a folder. Its files' paths are relative to `root`. */
export async function pin({
  given,
  absolute,
}: ResourcePath): Promise<{ pinned: PinnedResource; root: string }> {
  try {
    const info = await stat(absolute);
    const isFolder = info.isDirectory();
    if (!isFolder && !info.isFile()) throw new Error('is neither a file nor a folder');
    const root = isFolder ? absolute : dirname(absolute);
    const listed = isFolder ? await listFolder(root) : [{ path: basename(absolute), size: info.size }];
    const oversized = listed.find(({ size }) => size > RESOURCE_LIMITS.fileBytes);
    if (oversized) throw new Error(`${oversized.path} is larger than ${RESOURCE_LIMITS.fileBytes} bytes`);
    const totalBytes = listed.reduce((sum, { size }) => sum + size, 0);
    if (totalBytes > RESOURCE_LIMITS.totalBytes)
      throw new Error(`holds over ${RESOURCE_LIMITS.totalBytes} bytes`);
    const files: ResourceFile[] = [];
    for (const file of listed) files.push({ ...file, hash: await hashFile(join(root, file.path)) });
    return { pinned: { name: given, isFolder, hash: hashListing(files), files }, root };
  } catch (error) {
    throw new InputError(`${given}: ${describeFileError(error)}.`, { cause: error });
  }
}

/**
 * Opens a local file or folder in the form that Access gives to an AIM, so that tools and AIMs can share
 * their readers.
 */
export async function openResource(path: string): Promise<Resource> {
  const { pinned, root } = await pin({ given: path, absolute: resolve(path) });
  return createResource(pinned, (file) => readFile(join(root, file.path)));
}
