import { decode, encode } from '@msgpack/msgpack';
import type { Checkpoint } from '../../execution/protocol.js';
import { packCheckpoint, unpackCheckpoint } from '../../execution/remote/checkpoint-format.js';
import { checkpointKey } from '../../execution/remote/services.js';
import { messageOf } from '../../platform/errors.js';
import { createSerialQueue } from '../../platform/serial-queue.js';
import { checkVersion } from '../../storage/jetstream/versions.js';
import type { KeyValueStore } from '../../storage/storage.js';
import type { Supervisor } from '../supervision/supervisor.js';
import type { AimRecord, WorkerSlot } from '../supervision/worker-slot.js';
import { restoreState, STATE_VERSION, stateOf, type StoredRun } from './run-state.js';

const RUN_KEY = 'run';
const SAVE_EVERY_MS = 500;

const pack = (value: unknown): Uint8Array => encode(value, { ignoreUndefined: true });
/** The checkpoint that an AIM would be restarted from, had its live process saved none. */
const heldKey = ({ index }: AimRecord): string => `checkpoint/${index}`;

export async function readStoredRun(store: KeyValueStore): Promise<StoredRun | undefined> {
  const bytes = await store.get(RUN_KEY);
  const stored = bytes && (decode(bytes) as StoredRun);
  if (stored)
    checkVersion("this run's record in JetStream", stored.version, STATE_VERSION, ', or use another --name');
  return stored;
}

export function storeRun(store: KeyValueStore, run: StoredRun): Promise<void> {
  return store.put(RUN_KEY, pack(run));
}

/** Keeps a run's state in JetStream, and gets the checkpoints that its workers have left there. */
export class RunStateStore {
  private readonly enqueue = createSerialQueue();
  private readonly saved = new Map<AimRecord, Checkpoint | undefined>();
  /** Each may go once the stored run names the process that follows its own. */
  private readonly collected = new Set<{
    slot: WorkerSlot;
    process: unknown;
    store: KeyValueStore;
    key: string;
  }>();
  private last: Uint8Array = new Uint8Array(0);
  private supervisor: Supervisor | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(
    private readonly store: KeyValueStore,
    private readonly checkpointsOf: (worker: string) => KeyValueStore | undefined,
    private readonly run: StoredRun,
    private readonly onWarning: (message: string) => void,
  ) {}

  /** If there is a run to take over, it gives the incarnation of each worker's live process. */
  async attach(supervisor: Supervisor): Promise<Map<string, number> | undefined> {
    const { state } = this.run;
    for (const aim of supervisor.registry.aims) {
      const bytes = await this.store.get(heldKey(aim));
      if (bytes && !state) await this.store.delete(heldKey(aim));
      aim.checkpoint = bytes && state && unpackCheckpoint(aim.node.name, bytes);
      this.saved.set(aim, aim.checkpoint);
    }
    this.supervisor = supervisor;
    const again = (): void => {
      if (!this.isClosed) this.timer = setTimeout(() => void this.save().then(again, again), SAVE_EVERY_MS);
    };
    again();
    return state && restoreState(supervisor, state);
  }

  /** Resolves when all that the controller knows now is stored. */
  save(): Promise<void> {
    return this.enqueue(async () => {
      const { supervisor, store, saved } = this;
      if (this.isClosed) return;
      const isUnderWay = supervisor !== undefined && supervisor.phase !== 'starting';
      const bytes = pack({ ...this.run, ...(isUnderWay && { state: stateOf(supervisor) }) });
      const held = (isUnderWay ? supervisor.registry.aims : []).map((aim) => [aim, aim.checkpoint] as const);
      const obsolete = [...this.collected].filter(({ slot, process }) => slot.process !== process);
      for (const [aim, checkpoint] of held) {
        if (!checkpoint || saved.get(aim) === checkpoint) continue;
        await store.put(heldKey(aim), packCheckpoint(checkpoint));
        saved.set(aim, checkpoint);
      }
      if (Buffer.compare(bytes, this.last) !== 0) await store.put(RUN_KEY, (this.last = bytes));
      for (const each of obsolete) if (this.collected.delete(each)) await each.store.delete(each.key);
    });
  }

  /** A worker's process has ended. Its AIMs are to go on from what it saved last. */
  async collect(slot: WorkerSlot): Promise<void> {
    const { name, process, remaining } = slot;
    const store = this.checkpointsOf(name);
    for (const aim of store ? remaining : []) {
      const key = checkpointKey(aim.node.name, process.launch.incarnation, aim.swaps);
      try {
        const bytes = await store!.get(key);
        if (!bytes) continue;
        aim.checkpoint = unpackCheckpoint(aim.node.name, bytes);
        this.collected.add({ slot, process, store: store!, key });
      } catch (error) {
        if (!this.isClosed)
          this.onWarning(`${aim.node.name} restarts without its last checkpoint: ${messageOf(error)}`);
      }
    }
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
  }
}
