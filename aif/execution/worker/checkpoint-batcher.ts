import { MAX_MESSAGE_BYTES } from '../../communication/bus/bus.js';
import type { SenderCheckpoint } from '../../communication/links/link-sender.js';
import type { Link } from '../../communication/links/link.js';
import { sum } from '../../platform/sum.js';
import type { ControllerApi, SavedCheckpoint } from '../protocol.js';

/** An AIM of the worker, as the batcher sees it. */
export interface CheckpointSource {
  /** The size of its last snapshot. */
  readonly snapshotBytes: number;
  /** Makes the AIM `save` a checkpoint as soon as it is between two events, unless one is already under way. */
  take(): void;
}

interface PendingSave {
  saved: SavedCheckpoint;
  settle: (stored: Promise<void>) => void;
}

/** The rough fixed cost of taking a checkpoint, as the number of bytes that could be sent in the same time. */
const CHECKPOINT_OVERHEAD_BYTES = 16 * 1024;

const retainedBytes = ({ retained }: SenderCheckpoint): number =>
  sum(retained.map(({ bytes }) => bytes.length));

function bytesOf({ checkpoint: { snapshot, outputs } }: SavedCheckpoint): number {
  const senders = Object.values(outputs).flatMap(({ links }) => Object.values(links));
  return (snapshot?.length ?? 0) + sum(senders.map(retainedBytes));
}

/**
 * Stores the checkpoints of one worker's AIMs together, in one call.
 *
 * AIMs that share a worker die together, so a producer's checkpoint must hold every message that its local readers
 * have read since their own checkpoints. That is most of a second's traffic, which can be left out if the readers'
 * checkpoints are stored in the same call. One checkpoint is taken in each turn of Node's event loop, so that
 * timers and messages are handled in between.
 *
 * A remote worker stores each checkpoint alone, with up to a second of the messages between its AIMs.
 */
export class CheckpointBatcher {
  isCollecting = false;

  private readonly requested = new Set<CheckpointSource>();
  private batch: PendingSave[] = [];

  /** `links` are those between two AIMs whose checkpoints may be stored together. */
  constructor(
    private readonly links: readonly Link[],
    private readonly sourceOf: (aim: string) => CheckpointSource | undefined,
    private readonly store: (saved: Parameters<ControllerApi['checkpoint']>[0]) => Promise<void>,
    private readonly onCollected = (): void => undefined,
  ) {}

  /** Call when an AIM's checkpoint is due. */
  request(source: CheckpointSource): void {
    if (this.links.length === 0) return source.take();
    this.requested.add(source);
    if (!this.isCollecting) this.collectNext();
  }

  /** Resolves when the checkpoint is stored. */
  save(saved: SavedCheckpoint): Promise<void> {
    if (this.links.length === 0) return this.store(saved);
    return new Promise((settle) => {
      this.batch.push({ saved, settle });
      this.requestFromReaders(saved);
      if (!this.isCollecting) this.collectNext();
    });
  }

  /** Adds each local reader whose own checkpoint would cost less than the messages that `saved` retains for it. */
  private requestFromReaders(saved: SavedCheckpoint): void {
    for (const { to, from, id } of this.links) {
      const sender = from.aim === saved.aim && saved.checkpoint.outputs[from.port]?.links[id];
      const reader = sender && this.sourceOf(to.aim);
      if (reader && retainedBytes(sender) > reader.snapshotBytes + CHECKPOINT_OVERHEAD_BYTES)
        this.requested.add(reader);
    }
  }

  /**
   * Takes the next requested checkpoint, or stores the batch if there is none. An AIM that is busy is not waited for,
   * and its checkpoint begins a later batch.
   */
  private collectNext(): void {
    for (const { saved } of this.batch) this.requested.delete(this.sourceOf(saved.aim)!);
    const [next] = this.requested;
    this.isCollecting = next !== undefined;
    if (!next) return this.flush();
    this.requested.delete(next);
    setImmediate(() => this.collectNext());
    next.take();
  }

  private flush(): void {
    const { batch } = this;
    this.batch = [];
    const all = batch.map(({ saved }) => saved);
    const trimmed = all.map((saved) => this.withoutConsumed(saved, all));
    const [first, ...others] = trimmed;
    const fits = sum(trimmed.map(bytesOf)) <= MAX_MESSAGE_BYTES;
    const together = first && fits ? this.store({ ...first, others }) : undefined;
    for (const { saved, settle } of batch) settle(together ?? this.store(saved));
    this.onCollected();
  }

  /** A copy of `saved` without the retained messages that the readers' checkpoints in this batch cover. */
  private withoutConsumed(saved: SavedCheckpoint, batch: SavedCheckpoint[]): SavedCheckpoint {
    const outputs = { ...saved.checkpoint.outputs };
    for (const { id, from, to } of this.links) {
      const reader = batch.find(({ aim }) => aim === to.aim)?.checkpoint.inputs[to.port]?.links[id];
      const port = from.aim === saved.aim ? outputs[from.port] : undefined;
      const sender = port?.links[id];
      if (!reader || !sender) continue;
      const retained = sender.retained.filter(({ sequence }) => sequence > reader.consumed);
      outputs[from.port] = { ...port, links: { ...port.links, [id]: { ...sender, retained } } };
    }
    return { ...saved, checkpoint: { ...saved.checkpoint, outputs } };
  }
}
