import { noise } from '../../../netcode/random.js';
import { Bindings } from '../../game/controllers/bindings.js';
import type { GameDefinition } from '../../game/game.js';
import { inputSpecs, legalInput } from '../../game/layout.js';
import type { InputValidator } from './input-validator.js';

/** Each call of the result has a throwaway validator check one tick's packets, to warm up the JIT compiler. */
export function warmUpValidator(
  validator: InputValidator,
  game: Pick<GameDefinition, 'layout' | 'controls'>,
  { players, redundancy }: { players: number; redundancy: number },
): (tick: number) => void {
  const bindings = new Bindings(game);
  const specs = inputSpecs(game.layout);
  const ids = new Uint32Array(players * redundancy).map((_, row) => Math.floor(row / redundancy));
  return (tick) => {
    const ticks = new Int32Array(ids.length).map((_, row) => tick + (row % redundancy));
    const values = new Float64Array(ids.length * specs.length).map((_, at) => {
      const { min, max } = specs[at % specs.length]!;
      const share = noise(0, ticks[Math.floor(at / specs.length)]!, at % specs.length);
      return legalInput(specs[at % specs.length]!, min + share * (max - min));
    });
    const block = bindings.write({ players: ids, ticks, values });
    bindings.read(validator.check({ blocks: [block] }, tick + redundancy).accepted, () => undefined);
  };
}
