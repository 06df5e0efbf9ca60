import { open } from 'node:fs/promises';
import { join } from 'node:path';
import type { AimNode, ResourcePath } from '../metadata/graph.js';
import { checkExists } from '../metadata/parameters.js';
import { pin } from './pin.js';
import { PIECE_BYTES, type PinnedResource } from './resource.js';

/**
 * The controller's side of Access. It serves, by hash, the files that the workflow's resource parameters
 * name, and no others.
 */
export class AccessServer {
  private readonly resourcesByAim = new WeakMap<AimNode, Record<string, PinnedResource>>();
  private readonly pathsByHash = new Map<string, string>();

  static async pinAll(aims: AimNode[]): Promise<AccessServer> {
    const server = new AccessServer();
    await server.pin(aims);
    return server;
  }

  /**
   * Pins the current contents of these AIMs' resources, reading each path once. A resource for which
   * `findEarlierPin` returns a pin keeps that pin.
   */
  async pin(
    aims: AimNode[],
    findEarlierPin?: (aim: AimNode, parameter: string) => PinnedResource | undefined,
  ): Promise<void> {
    const pinnedByPath = new Map<string, PinnedResource>();
    const pinOnce = async (path: ResourcePath): Promise<PinnedResource> => {
      if (pinnedByPath.has(path.absolute)) return pinnedByPath.get(path.absolute)!;
      const { pinned, root } = await pin(path);
      pinnedByPath.set(path.absolute, pinned);
      for (const file of pinned.files) this.pathsByHash.set(file.hash, join(root, file.path));
      return pinned;
    };
    for (const aim of aims) {
      const resources: Record<string, PinnedResource> = {};
      for (const [name, path] of Object.entries(aim.resources)) {
        const earlier = findEarlierPin?.(aim, name);
        // A workflow may pass a mistyped name down as a string, which nothing has checked yet.
        const parameter = aim.declared?.parameters.find(({ Name }) => Name === name);
        if (!earlier && parameter?.Enum) checkExists(parameter, path);
        resources[name] = earlier ?? (await pinOnce(path));
      }
      this.resourcesByAim.set(aim, resources);
    }
  }

  /**
   * Registers resources that an earlier controller pinned. Their files are in JetStream, and are not served
   * from here.
   */
  adopt(aim: AimNode, resources: Record<string, PinnedResource>): void {
    this.resourcesByAim.set(aim, resources);
  }

  /** An AIM's resources, by parameter name. The controller's own AIMs have none. */
  resourcesOf(aim: AimNode): Record<string, PinnedResource> {
    return this.resourcesByAim.get(aim) ?? {};
  }

  async read(hash: string, offset: number): Promise<Uint8Array> {
    const path = this.pathsByHash.get(hash);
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
