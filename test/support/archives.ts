import { gzipSync } from 'node:zlib';
import { Header } from 'tar';

const BLOCK_BYTES = 512;

/**
 * A gzipped tar archive of entries such as `{ path, type, linkpath, mode, body }`. They are not checked, so
 * they may be hostile.
 */
export function tarball(entries) {
  const blocks = entries.flatMap(({ body = '', ...fields }) => {
    const data = Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));
    const header = new Header({
      type: 'File',
      mode: 0o644,
      size: data.length,
      mtime: new Date(0),
      ...fields,
    });
    header.encode();
    const padding = Buffer.alloc(Math.ceil(data.length / BLOCK_BYTES) * BLOCK_BYTES - data.length);
    return [header.block, data, padding];
  });
  const endMarker = Buffer.alloc(2 * BLOCK_BYTES);
  return gzipSync(Buffer.concat([...blocks, endMarker]));
}

/** A package's tarball as `npm pack` makes it. */
export const npmTarball = (files) =>
  tarball(Object.entries(files).map(([path, body]) => ({ path: `package/${path}`, body })));
