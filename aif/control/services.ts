import type { AccessServer } from '../access/access-server.js';
import type { ControllerApi } from '../execution/protocol.js';
import { FileStore } from '../storage/key-value.js';

export type Services = Pick<
  ControllerApi,
  'storagePut' | 'storageGet' | 'storageList' | 'storageDelete' | 'accessRead'
>;

/** The controller's side of Storage and Access. */
export function createServices(home: string, workflow: string, access: AccessServer): Services {
  const stores = new Map<string | null, FileStore>();
  const storeOf = (owner: string | null): FileStore => {
    if (!stores.has(owner)) stores.set(owner, new FileStore(home, workflow, owner));
    return stores.get(owner)!;
  };
  return {
    storagePut: ({ owner, key, value }) => storeOf(owner).put(key, value),
    storageGet: ({ owner, key }) => storeOf(owner).get(key),
    storageList: ({ owner, key }) => storeOf(owner).list(key),
    storageDelete: ({ owner, key }) => storeOf(owner).delete(key),
    accessRead: ({ hash, offset }) => access.read(hash, offset),
  };
}
