import { initialFrame } from '../../../game/game.js';
import type { OpenedGame } from '../../../game/loader/open-game.js';
import type { Frame, Rows } from '../../../game/messages/wire.generated.js';
import { regionRecordsOf } from '../region-ownership.js';
import type { Report } from '../wire.generated.js';
import { type Entity, entityKey, isActor } from './entities.js';
import type { RegionState } from './game-region.js';
import { PartialTick, type WorldPart } from './partial-tick.js';

/** The regions joined into one frame, for bots to play by. An actor between two regions stays where it was last seen. */
export class WholeView {
  private readonly engines: PartialTick;
  private readonly noInputs: Rows;
  private readonly actors: Map<string, Entity>;
  private readonly regions: (RegionState | undefined)[] = [];

  constructor({ layout, game, options }: OpenedGame) {
    this.engines = new PartialTick(layout, game, options.players);
    this.noInputs = initialFrame(layout, game, options.players).inputs;
    this.actors = new Map(this.engines.initial.own.filter(isActor).map((actor) => [entityKey(actor), actor]));
  }

  add(report: Report): void {
    for (const { region, state } of regionRecordsOf(report)) this.regions[region] = state as RegionState;
  }

  frame(): Frame {
    const states = this.regions.filter((state) => state !== undefined).sort((a, b) => a.tick - b.tick);
    const parts: WorldPart[] = states.length > 0 ? states : [this.engines.initial];
    const objects = new Map<string, Entity>();
    for (const { own } of parts)
      for (const entity of own) (isActor(entity) ? this.actors : objects).set(entityKey(entity), entity);
    const whole = { own: [...this.actors.values(), ...objects.values()], tables: parts.at(-1)!.tables };
    return this.engines.frameOf(states.at(-1)?.tick ?? -1, this.noInputs, whole, []);
  }
}
