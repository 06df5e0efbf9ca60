import { open } from 'node:fs/promises';
import { join } from 'node:path';
import type { AimNode, ResourcePath } from '../metadata/graph.js';
import { checkExists } from '../metadata/parameters.js';
import { pin } from './pin.js';
import { PIECE_BYTES, type PinnedResource } from './resource.js';

/** Serves the files that a workflow's resource parameters name, and nothing else. They are asked for by hash. */
export class AccessServer {
  private readonly byNode = new WeakMap<AimNode, Record<string, PinnedResource>>();
  private readonly byHash = new Map<string, string>();

  static async pinAll(aims: AimNode[]): Promise<AccessServer> {
    const server = new AccessServer();
    await server.pin(aims);
    return server;
  }

  /** Pins these AIMs' files as they are now, except those that `kept` gives for an AIM. Each path is read once. */
  async pin(
    aims: AimNode[],
    kept?: (aim: AimNode, parameter: string) => PinnedResource | undefined,
  ): Promise<void> {
    const byPath = new Map<string, PinnedResource>();
    const pinOnce = async (path: ResourcePath): Promise<PinnedResource> => {
      if (byPath.has(path.absolute)) return byPath.get(path.absolute)!;
      const { pinned, root } = await pin(path);
      byPath.set(path.absolute, pinned);
      for (const file of pinned.files) this.byHash.set(file.hash, join(root, file.path));
      return pinned;
    };
    for (const aim of aims) {
      const resources: Record<string, PinnedResource> = {};
      for (const [name, path] of Object.entries(aim.resources)) {
        const earlier = kept?.(aim, name);
        // A workflow may pass a mistyped name down as a string, which nothing has checked yet.
        const parameter = aim.declared?.parameters.find(({ Name }) => Name === name);
        if (!earlier && parameter?.Enum) checkExists(parameter, path);
        resources[name] = earlier ?? (await pinOnce(path));
      }
      this.byNode.set(aim, resources);
    }
  }

  /** For an AIM that an earlier controller had pinned. Its files are in JetStream, and are not served from here. */
  adopt(aim: AimNode, resources: Record<string, PinnedResource>): void {
    this.byNode.set(aim, resources);
  }

  /** The controller's own AIMs have none. */
  resourcesOf(aim: AimNode): Record<string, PinnedResource> {
    return this.byNode.get(aim) ?? {};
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
