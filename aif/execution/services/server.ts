// The serving side of Storage and Access, which answers the calls that client.ts makes.
import type { AccessServer } from '../../access/access-server.js';
import { FileStore } from '../../storage/file-store.js';
import type { KeyValueStore } from '../../storage/storage.js';
import type { ControllerApi, StorageKey } from '../protocol.js';

export type Services = Pick<
  ControllerApi,
  'storagePut' | 'storageGet' | 'storageList' | 'storageDelete' | 'accessRead'
>;

/** Serves Storage from the stores that `open` gives, one for each AIM. The owner of the shared store is null. */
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

/** Restricts one worker to its own AIMs' stores, the shared store, and the files that its plans have listed. */
export function restrictServices(
  services: Services,
  { aims, hashes, mayWrite }: { aims: string[]; hashes: ReadonlySet<string>; mayWrite: boolean },
): Services {
  const checkRead = <Entry extends StorageKey>(entry: Entry): Entry => {
    const owner = entry.owner ?? null;
    if (owner !== null && !aims.includes(owner))
      throw new Error(`the store of ${owner} is not this worker's`);
    return { ...entry, owner };
  };
  const checkWrite = <Entry extends StorageKey>(entry: Entry): Entry => {
    const checked = checkRead(entry);
    if (!mayWrite) throw new Error('a shadow cannot write to Storage');
    return checked;
  };
  return {
    storagePut: (entry) => services.storagePut(checkWrite(entry)),
    storageGet: (entry) => services.storageGet(checkRead(entry)),
    storageList: (entry) => services.storageList(checkRead(entry)),
    storageDelete: (entry) => services.storageDelete(checkWrite(entry)),
    accessRead(piece) {
      if (!hashes.has(piece.hash)) throw new Error(`Access serves no file with the hash ${piece.hash}`);
      return services.accessRead(piece);
    },
  };
}
