import type { KeyValueStore, Storage } from '../../storage/storage.js';

/** Reads see the live store, and writes stay in memory. */
function overlay(live: KeyValueStore): KeyValueStore {
  const written = new Map<string, Uint8Array | undefined>();
  return {
    put: (key, value) => Promise.resolve(void written.set(key, Buffer.from(value))),
    delete: (key) => Promise.resolve(void written.set(key, undefined)),
    get: async (key) => (written.has(key) ? written.get(key) : live.get(key)),
    async list(prefix = '') {
      const own = [...written.keys()].filter((key) => key.startsWith(prefix));
      const all = new Set([...(await live.list(prefix)), ...own]);
      return [...all].filter((key) => !written.has(key) || written.get(key)).sort();
    },
  };
}

/** Storage for a shadow, whose writes must have no effect on the run. */
export function shadowStorage(live: Storage): Storage {
  return { ...overlay(live), shared: overlay(live.shared) };
}
