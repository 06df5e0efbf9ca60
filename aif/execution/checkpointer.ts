/** A checkpoint is taken after this much input, and otherwise every so many calls of `maintain`. */
const CHECKPOINT_AFTER = { events: 512, bytes: 4 * 1024 * 1024, maintenances: 10 };

/** Says when an AIM's next checkpoint is due. One is saved at a time. */
export class Checkpointer {
  private saving: Promise<void> | undefined;

  private unsaved = { events: 0, bytes: 0, maintenances: 0 };

  /** `save` must not reject. Without it, nothing is ever due. */
  constructor(private readonly save: (() => Promise<void>) | undefined) {}

  count(bytes = 0): void {
    const { unsaved } = this;
    unsaved.bytes += bytes;
    if (++unsaved.events >= CHECKPOINT_AFTER.events || unsaved.bytes >= CHECKPOINT_AFTER.bytes) this.take();
  }

  maintain(): void {
    if (++this.unsaved.maintenances >= CHECKPOINT_AFTER.maintenances && this.unsaved.events > 0) this.take();
  }

  private take(): void {
    if (!this.save || this.saving) return;
    this.unsaved = { events: 0, bytes: 0, maintenances: 0 };
    this.saving = this.save().finally(() => (this.saving = undefined));
  }
}
