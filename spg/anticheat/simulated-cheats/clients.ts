// Simulated cheats of a client. Nothing is trained on them.
import { InputError } from '../../../aif/sdk/index.js';
import type { InputSource } from '../../evaluation/bots/recorded-players.js';
import { HONEST_SENDING, type SendBehaviour } from '../../evaluation/bots/send-behaviour.js';
import type { Aimbot } from '../../game/game.js';
import type { Layout } from '../../game/layout.generated.js';
import { inputSpecs } from '../../game/layout.js';
import { checkStrength, type StrengthSpec } from './strength.js';

/** One player's hands. `aimed` is their input as an aimbot would have it, if it has a target. */
interface Hands {
  own: (tick: number) => ArrayLike<number>;
  aimed: (own: ArrayLike<number>) => ArrayLike<number> | undefined;
  /** The place of the first button among the inputs. */
  fire: number;
}

interface Cheat extends StrengthSpec {
  play?: (hands: Hands, tick: number, strength: number, tickRate: number) => ArrayLike<number>;
  send?: (tick: number, strength: number, tickRate: number) => Partial<SendBehaviour>;
}

/** A lag switch is thrown, and packets are dropped, once in so long. */
const CYCLE_SECONDS = 2;
/** Where a macro is looked for in a player's own input. */
const MACRO_TRIES = 10;

function ticksLeftOfOutage(tick: number, ms: number, tickRate: number): number {
  return Math.max(0, Math.round((ms * tickRate) / 1000) - (tick % Math.round(CYCLE_SECONDS * tickRate)));
}

/** It loops the first stretch of the player's own input in which they do something. */
function macro({ own }: Hands, tick: number, seconds: number, tickRate: number): ArrayLike<number> {
  const period = Math.max(2, Math.round(seconds * tickRate));
  const isBusy = (start: number): boolean =>
    new Set([0.2, 0.4, 0.6, 0.8].map((share) => Array.from(own(start + Math.floor(share * period))).join()))
      .size > 2;
  const start = Array.from({ length: MACRO_TRIES }, (_, at) => at * period).find(isBusy) ?? 0;
  return own(start + (tick % period));
}

export const CLIENT_CHEATS = {
  flood: {
    unit: 'copies of each packet',
    byDefault: 100,
    range: [1, 1000],
    send: (_, copies) => ({ copies: Math.round(copies) }),
  },
  turbo: {
    unit: 'presses of Fire a second',
    byDefault: 30,
    range: [0.1, 1000],
    play: ({ own, fire }, tick, presses, tickRate) =>
      Array.from(own(tick)).with(fire, Math.floor(tick * Math.min(1, (2 * presses) / tickRate)) % 2),
  },
  macro: { unit: 'seconds of the loop', byDefault: 2, range: [0.05, 30], play: macro },
  aimbot: {
    unit: 'the share of shots that it aims',
    byDefault: 1,
    range: [0, 1],
    play({ own, aimed, fire }, tick, share, tickRate) {
      const values = own(tick);
      const second = Math.floor(tick / tickRate);
      const isOn = Math.floor((second + 1) * share) > Math.floor(second * share);
      return (isOn && values[fire] === 1 && aimed(values)) || values;
    },
  },
  'lag-switch': {
    unit: 'milliseconds held back in every two seconds',
    byDefault: 500,
    range: [0, 1900],
    send: (tick, ms, tickRate) => ({ heldTicks: ticksLeftOfOutage(tick, ms, tickRate) }),
  },
  drop: {
    unit: 'milliseconds of packets dropped in every two seconds',
    byDefault: 500,
    range: [0, 1900],
    send: (tick, ms, tickRate) => ({ copies: ticksLeftOfOutage(tick, ms, tickRate) > 0 ? 0 : 1 }),
  },
  backdate: {
    unit: 'ticks that it waits, to see the state before it says what it did',
    byDefault: 8,
    range: [0, 60],
    send: (_, ticks) => ({ backdatedTicks: Math.round(ticks) }),
  },
} satisfies Record<string, Cheat>;

export interface CheatParams {
  cheat: keyof typeof CLIENT_CHEATS | 'none';
  /** How many players use it, from player 0 on. */
  cheaters: number;
  cheatStrength?: number;
}

/** A match's cheat, and who uses it. */
export class ClientCheat {
  private readonly cheat: Cheat | undefined;
  private readonly strength: number;
  private readonly fire: number;

  constructor(
    private readonly layout: Layout,
    private readonly params: CheatParams,
  ) {
    const { cheat: name, cheatStrength } = params;
    this.cheat = name === 'none' ? undefined : CLIENT_CHEATS[name];
    this.strength = this.cheat ? checkStrength(name, this.cheat, cheatStrength) : 0;
    this.fire = inputSpecs(layout).findIndex(({ isDigital }) => isDigital);
    if (this.fire < 0 && (name === 'turbo' || name === 'aimbot'))
      throw new InputError(`${name} needs a game with a button. Choose another cheat.`);
  }

  /** `steady` gives the same input whenever it is asked, which a macro needs, where `source` may follow the game. */
  source(source: InputSource, steady: InputSource, aimbot: () => Aimbot | undefined): InputSource {
    const { cheat, strength, fire, layout, params } = this;
    const play = cheat?.play;
    if (!play) return source;
    return (player, tick) => {
      if (player >= params.cheaters) return source(player, tick);
      const own = (at: number): ArrayLike<number> => (params.cheat === 'macro' ? steady : source)(player, at);
      return play(
        { own, aimed: (values) => aimbot()?.(player, values), fire },
        tick,
        strength,
        layout.tickRate,
      );
    };
  }

  sending(player: number, tick: number): SendBehaviour {
    const send = player < this.params.cheaters ? this.cheat?.send : undefined;
    return send ? { ...HONEST_SENDING, ...send(tick, this.strength, this.layout.tickRate) } : HONEST_SENDING;
  }
}
