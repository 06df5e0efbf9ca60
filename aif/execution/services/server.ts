import type { AccessServer } from '../../access/access-server.js';
import { FileStore } from '../../storage/file-store.js';
import type { KeyValueStore } from '../../storage/storage.js';
import type { ControllerApi, StorageKey } from '../protocol.js';

export type Services = Pick<
  ControllerApi,
  'storagePut' | 'storageGet' | 'storageList' | 'storageDelete' | 'accessRead'
>;

/** Storage and Access, over any store for each owner. The shared one's is null. */
export function servicesOver(
  open: (owner: string | null) => KeyValueStore,
  access: Pick<AccessServer, 'read'>,
): Services {
  const stores = new Map<string | null, KeyValueStore>();
  const storeOf = (owner: string | null): KeyValueStore => {
    if (!stores.has(owner)) stores.set(owner, open(owner));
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

export function createServices(home: string, workflow: string, access: AccessServer): Services {
  return servicesOver((owner) => new FileStore(home, workflow, owner), access);
}

/** What one worker may use: its own AIMs' stores, the shared one, and the files that its plans have listed. */
export function restrictServices(
  services: Services,
  { aims, hashes, mayWrite }: { aims: string[]; hashes: ReadonlySet<string>; mayWrite: boolean },
): Services {
  const own = <Entry extends StorageKey>(entry: Entry, isWrite = false): Entry => {
    const owner = entry.owner ?? null;
    if (owner !== null && !aims.includes(owner))
      throw new Error(`the store of ${owner} is not this worker's`);
    if (isWrite && !mayWrite) throw new Error('a shadow cannot write to Storage');
    return { ...entry, owner };
  };
  return {
    storagePut: (entry) => services.storagePut(own(entry, true)),
    storageGet: (entry) => services.storageGet(own(entry)),
    storageList: (entry) => services.storageList(own(entry)),
    storageDelete: (entry) => services.storageDelete(own(entry, true)),
    accessRead(piece) {
      if (!hashes.has(piece.hash)) throw new Error(`Access serves no file with the hash ${piece.hash}`);
      return services.accessRead(piece);
    },
  };
}
