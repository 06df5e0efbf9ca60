import { InputError, suggest } from '../platform/errors.js';
import { sha256 } from '../platform/hash.js';
import type { Resource, ResourceFile } from './access.js';

/** Files are sent in pieces of this size. Even in base64, a piece fits a broker's default limit of 1 MB. */
export const PIECE_BYTES = 512 * 1024;

/** A resource without its contents, as it is sent to a worker. */
export type PinnedResource = Pick<Resource, 'name' | 'isFolder' | 'hash' | 'files'>;

/** One hash for a set of files, whatever their order. */
export function hashListing(files: readonly Pick<ResourceFile, 'path' | 'hash'>[]): string {
  const lines = files.map(({ path, hash }) => `${hash}  ${path}\n`);
  return sha256(lines.sort().join(''));
}

/** Creates a resource whose files are read with `load`. Every read is checked against the pinned hash. */
export function createResource(
  pinned: PinnedResource,
  load: (file: ResourceFile) => Promise<Uint8Array>,
): Resource {
  const describe = (path = ''): string =>
    pinned.isFolder && path !== '' ? `${pinned.name.replace(/[/\\]+$/, '')}/${path}` : pinned.name;
  return {
    ...pinned,
    describe,
    async read(path) {
      if (path === undefined && pinned.isFolder)
        throw new InputError(`${pinned.name}: is a folder. Give a file.`);
      const file = path === undefined ? pinned.files[0] : pinned.files.find((other) => other.path === path);
      if (!file) {
        const paths = pinned.files.map((other) => other.path);
        throw new InputError(`${pinned.name}: has no file "${path}". ${suggest(path ?? '', paths)}`);
      }
      const bytes = await load(file);
      if (sha256(bytes) === file.hash) return bytes;
      throw new InputError(`${describe(file.path)}: has changed since the run started. Start the run again.`);
    },
  };
}
