import { open } from 'node:fs/promises';
import { join } from 'node:path';
import type { AimNode } from '../metadata/graph.js';
import { pin } from './pin.js';
import type { PinnedResource } from './resource.js';

/** Fits a broker's default limit of 1 MB. */
const PIECE_BYTES = 512 * 1024;

/** Serves the files that a workflow's resource parameters name, and nothing else. They are asked for by hash. */
export class AccessServer {
  private readonly byPath = new Map<string, PinnedResource>();
  private readonly byHash = new Map<string, string>();

  static async pinAll(aims: AimNode[]): Promise<AccessServer> {
    const server = new AccessServer();
    for (const path of aims.flatMap((aim) => Object.values(aim.resources))) {
      if (server.byPath.has(path.absolute)) continue;
      const { pinned, root } = await pin(path);
      server.byPath.set(path.absolute, pinned);
      for (const file of pinned.files) server.byHash.set(file.hash, join(root, file.path));
    }
    return server;
  }

  resourcesOf(aim: AimNode): Record<string, PinnedResource> {
    const entries = Object.entries(aim.resources);
    return Object.fromEntries(entries.map(([name, { absolute }]) => [name, this.byPath.get(absolute)!]));
  }

  async read(hash: string, offset: number): Promise<Uint8Array> {
    const path = this.byHash.get(hash);
    if (path === undefined) throw new Error(`Access serves no file with the hash ${hash}`);
    const file = await open(path);
    try {
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(PIECE_BYTES), 0, PIECE_BYTES, offset);
      return buffer.subarray(0, bytesRead);
    } finally {
      await file.close();
    }
  }
}
