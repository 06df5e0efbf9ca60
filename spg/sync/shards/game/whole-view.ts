import { initialFrame } from '../../../game/game.js';
import type { OpenedGame } from '../../../game/loader/open-game.js';
import type { Frame, Rows } from '../../../game/messages/wire.generated.js';
import { deedsOf } from '../region-ownership.js';
import type { Report } from '../wire.generated.js';
import { type Entity, isActor, nameOf } from './entities.js';
import type { RegionState } from './game-region.js';
import { type Part, PartialTick } from './partial-tick.js';

/** The regions joined into one frame, for bots to play by. An actor between two regions stays where it was last seen. */
export class WholeView {
  private readonly engines: PartialTick;
  private readonly noInputs: Rows;
  private readonly actors: Map<string, Entity>;
  private readonly regions: (RegionState | undefined)[] = [];

  constructor({ layout, game, options }: OpenedGame) {
    this.engines = new PartialTick(layout, game, options.players);
    this.noInputs = initialFrame(layout, game, options.players).inputs;
    this.actors = new Map(this.engines.first.own.filter(isActor).map((actor) => [nameOf(actor), actor]));
  }

  add(report: Report): void {
    for (const { region, state } of deedsOf(report)) this.regions[region] = state as RegionState;
  }

  frame(): Frame {
    const states = this.regions.filter((state) => state !== undefined).sort((a, b) => a.tick - b.tick);
    const parts: Part[] = states.length > 0 ? states : [this.engines.first];
    const objects = new Map<string, Entity>();
    for (const { own } of parts)
      for (const entity of own) (isActor(entity) ? this.actors : objects).set(nameOf(entity), entity);
    const whole = { own: [...this.actors.values(), ...objects.values()], tables: parts.at(-1)!.tables };
    return this.engines.frameOf(states.at(-1)?.tick ?? -1, this.noInputs, whole, []);
  }
}
