// Storage and Access as an AIM sees them. Both are served over the bus, by the controller or by JetStream.
import type { Access, ResourceFile } from '../../access/access.js';
import { createResource, type PinnedResource } from '../../access/resource.js';
import { MAX_MESSAGE_BYTES } from '../../communication/bus/bus.js';
import type { Caller } from '../../communication/rpc-peer.js';
import type { KeyValueStore, Storage } from '../../storage/storage.js';
import type { ControllerApi } from '../protocol.js';

function remoteStore(controller: Caller<ControllerApi>, owner: string | null): KeyValueStore {
  return {
    async put(key, given) {
      const value = typeof given === 'string' ? Buffer.from(given) : given;
      if (value.length > MAX_MESSAGE_BYTES) {
        throw new Error(
          `the value of "${key}" takes ${value.length} bytes, and the limit is ${MAX_MESSAGE_BYTES}`,
        );
      }
      await controller.call('storagePut', { owner, key, value });
    },
    get: (key) => controller.call('storageGet', { owner, key }),
    list: (prefix = '') => controller.call('storageList', { owner, key: prefix }),
    delete: (key) => controller.call('storageDelete', { owner, key }),
  };
}

export function remoteStorage(controller: Caller<ControllerApi>, aim: string): Storage {
  return { ...remoteStore(controller, aim), shared: remoteStore(controller, null) };
}

export function remoteAccess(
  controller: Caller<ControllerApi>,
  resources: Record<string, PinnedResource>,
): Access {
  const fetchFile = async ({ hash, size }: ResourceFile): Promise<Uint8Array> => {
    const pieces: Uint8Array[] = [];
    let offset = 0;
    while (offset < size) {
      const piece = await controller.call('accessRead', { hash, offset });
      if (piece.length === 0) break;
      pieces.push(piece);
      offset += piece.length;
    }
    return Buffer.concat(pieces);
  };
  return {
    open: (name) =>
      Object.hasOwn(resources, name) ? createResource(resources[name]!, fetchFile) : undefined,
  };
}
