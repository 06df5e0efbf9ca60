import type { CheckpointSource } from '../worker/checkpoint-batcher.js';

/** A checkpoint is due after this many events, retained bytes, or calls of `maintain`, whichever comes first. */
const DUE_AFTER = { events: 512, bytes: 8 * 1024 * 1024, maintenances: 10 };

/** It has no factor in common with the number of maintenances, and keeps neighbouring phases apart. */
const PHASE_STEP = 3;

/** Decides when an AIM's next checkpoint is due. Only one is saved at a time. */
export class Checkpointer implements CheckpointSource {
  snapshotBytes = 0;

  private saving: Promise<void> | undefined;
  private unsaved = { events: 0, bytes: 0, maintenances: 0 };

  /**
   * `save` must not reject, and without it no checkpoint is ever due. `onDue` must lead to a call of `take`. Workers
   * with different `phase`s take their checkpoints at different times, so that they do not all want the cores at once.
   */
  constructor(
    private readonly save: (() => Promise<void>) | undefined,
    private readonly onDue: () => void,
    phase = 0,
  ) {
    this.unsaved.maintenances = (phase * PHASE_STEP) % DUE_AFTER.maintenances;
  }

  /** Counts one event, whose producer retains this many bytes until the next checkpoint. */
  count(bytes = 0): void {
    const { unsaved } = this;
    unsaved.bytes += bytes;
    if (++unsaved.events >= DUE_AFTER.events || unsaved.bytes >= DUE_AFTER.bytes) this.requestCheckpoint();
  }

  maintain(): void {
    if (++this.unsaved.maintenances >= DUE_AFTER.maintenances && this.unsaved.events > 0)
      this.requestCheckpoint();
  }

  take(): void {
    if (!this.save || this.saving) return;
    this.unsaved = { events: 0, bytes: 0, maintenances: 0 };
    this.saving = this.save().finally(() => (this.saving = undefined));
  }

  private requestCheckpoint(): void {
    if (this.save && !this.saving) this.onDue();
  }
}
