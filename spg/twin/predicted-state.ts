import type { Engine } from '../game/layout.generated.js';
import { ENGINES } from '../game/layout.js';
import { applyChanges, Origin } from '../messages/frame.js';
import type { Changes, Frame, GMStar } from '../messages/wire.generated.js';
import { beginFrame } from '../server/game-state-engine.js';

type Parts = { star?: GMStar } & Partial<Record<Engine, Changes>>;

/** Predictions whose parts never all come, as when an AI AIM is dead, are forgotten after this many more. */
const MAX_PENDING = 32;

/** The second GSE's logic: makes GSp from GM* and the three GMp, with the steps by which the first makes GS. */
export class PredictedStateEngine {
  constructor(readonly pending = new Map<string, Parts>()) {}

  /** GSp, if this part completes it. */
  add({ tick, revision }: { tick: number; revision: number }, part: Parts): Frame | undefined {
    const id = `${tick}/${revision}`;
    const parts = { ...this.pending.get(id), ...part };
    const { star } = parts;
    if (!star || !ENGINES.every((engine) => parts[engine])) {
      this.pending.set(id, parts);
      if (this.pending.size > MAX_PENDING) this.pending.delete(this.pending.keys().next().value!);
      return undefined;
    }
    this.pending.delete(id);
    // The twin predicts actors only.
    const frame = beginFrame({ ...star.state.frame, objects: [] }, star.inputs, revision);
    frame.actors.origins.fill(Origin.twinState);
    return ENGINES.reduce((soFar, engine) => applyChanges(soFar, parts[engine]!), frame);
  }
}
