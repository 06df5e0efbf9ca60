import type { CheckpointSource } from '../worker/checkpoint-batcher.js';

/** A checkpoint is due after this much input, and otherwise every so many calls of `maintain`. */
const DUE_AFTER = { events: 512, bytes: 4 * 1024 * 1024, maintenances: 10 };

/** Says when an AIM's next checkpoint is due. One is saved at a time. */
export class Checkpointer implements CheckpointSource {
  snapshotBytes = 0;

  private saving: Promise<void> | undefined;
  private unsaved = { events: 0, bytes: 0, maintenances: 0 };

  /** `save` must not reject. Without it, nothing is ever due. `onDue` must see to it that `take` is called. */
  constructor(
    private readonly save: (() => Promise<void>) | undefined,
    private readonly onDue: () => void,
  ) {}

  count(bytes = 0): void {
    const { unsaved } = this;
    unsaved.bytes += bytes;
    if (++unsaved.events >= DUE_AFTER.events || unsaved.bytes >= DUE_AFTER.bytes) this.fallDue();
  }

  maintain(): void {
    if (++this.unsaved.maintenances >= DUE_AFTER.maintenances && this.unsaved.events > 0) this.fallDue();
  }

  take(): void {
    if (!this.save || this.saving) return;
    this.unsaved = { events: 0, bytes: 0, maintenances: 0 };
    this.saving = this.save().finally(() => (this.saving = undefined));
  }

  private fallDue(): void {
    if (this.save && !this.saving) this.onDue();
  }
}
