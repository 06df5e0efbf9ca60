import { MAX_MESSAGE_BYTES } from '../../communication/bus/bus.js';
import type { SenderCheckpoint } from '../../communication/links/link-sender.js';
import type { Link } from '../../communication/links/link.js';
import type { ControllerApi, SavedCheckpoint } from '../protocol.js';

/** An AIM of the worker. */
export interface CheckpointSource {
  /** The size of its last snapshot. */
  readonly snapshotBytes: number;
  /** Has it `save` a checkpoint as soon as it is between two events, unless one is under way. */
  take(): void;
}

interface Entry {
  saved: SavedCheckpoint;
  settle: (stored: Promise<void>) => void;
}

/** About what taking a checkpoint costs beside its snapshot, in bytes that could be sent instead. */
const TAKING_BYTES = 16 * 1024;

const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);
const retainedBytes = ({ retained }: SenderCheckpoint): number =>
  sum(retained.map(({ bytes }) => bytes.length));

function bytesOf({ checkpoint: { snapshot, outputs } }: SavedCheckpoint): number {
  const senders = Object.values(outputs).flatMap(({ links }) => Object.values(links));
  return (snapshot?.length ?? 0) + sum(senders.map(retainedBytes));
}

/**
 * AIMs that share a worker die together, so a producer's checkpoint must hold all that its neighbours have read since
 * their own. That is most of a second's traffic, unless theirs are stored with it, in one call. One is taken in each
 * turn of the event loop, so that timers and messages get through between them.
 */
export class CheckpointBatcher {
  private readonly wanted = new Set<CheckpointSource>();
  private batch: Entry[] = [];
  private isTurning = false;

  /** `links` are those between two AIMs whose checkpoints may be stored together. */
  constructor(
    private readonly links: readonly Link[],
    private readonly memberOf: (aim: string) => CheckpointSource | undefined,
    private readonly store: (saved: Parameters<ControllerApi['checkpoint']>[0]) => Promise<void>,
  ) {}

  /** The member's checkpoint is due. */
  request(member: CheckpointSource): void {
    if (this.links.length === 0) return member.take();
    this.wanted.add(member);
    if (!this.isTurning) this.turn();
  }

  /** Resolves when it is stored. */
  save(saved: SavedCheckpoint): Promise<void> {
    if (this.links.length === 0) return this.store(saved);
    return new Promise((settle) => {
      this.batch.push({ saved, settle });
      for (const { to, from, id } of this.links) {
        const sender = from.aim === saved.aim && saved.checkpoint.outputs[from.port]?.links[id];
        const reader = sender && this.memberOf(to.aim);
        if (reader && retainedBytes(sender) > reader.snapshotBytes + TAKING_BYTES) this.wanted.add(reader);
      }
      if (!this.isTurning) this.turn();
    });
  }

  /** A member that is busy is not waited for. Its checkpoint begins a later batch. */
  private turn(): void {
    for (const { saved } of this.batch) this.wanted.delete(this.memberOf(saved.aim)!);
    const [next] = this.wanted;
    this.isTurning = next !== undefined;
    if (!next) return this.flush();
    this.wanted.delete(next);
    setImmediate(() => this.turn());
    next.take();
  }

  private flush(): void {
    const { batch } = this;
    this.batch = [];
    const all = batch.map(({ saved }) => saved);
    const trimmed = all.map((saved) => this.withoutRead(saved, all));
    const [first, ...others] = trimmed;
    const fits = sum(trimmed.map(bytesOf)) <= MAX_MESSAGE_BYTES;
    const together = first && fits ? this.store({ ...first, others }) : undefined;
    for (const { saved, settle } of batch) settle(together ?? this.store(saved));
  }

  /** A copy without the messages that the readers' checkpoints in the batch cover. */
  private withoutRead(saved: SavedCheckpoint, batch: SavedCheckpoint[]): SavedCheckpoint {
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
