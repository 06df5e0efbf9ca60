import { gzipSync } from 'node:zlib';
import { Header } from 'tar';

/** A gzipped tar archive of entries such as `{ path, type, linkpath, mode, body }`, however unsound they are. */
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
    return [header.block, data, Buffer.alloc(-data.length & 511)];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}

/** As `npm pack` makes one. */
export const npmTarball = (files) =>
  tarball(Object.entries(files).map(([path, body]) => ({ path: `package/${path}`, body })));
