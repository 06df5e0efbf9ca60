// Simulated cheats for the bot clients of spg-online. They test the detector, which is never trained on them.
import { InputError } from '../../../aif/sdk/index.js';
import type { InputSource } from '../../evaluation/bots/recorded-players.js';
import { HONEST_SENDING, type SendBehaviour } from '../../evaluation/bots/send-behaviour.js';
import type { Aimbot } from '../../game/game.js';
import type { Layout } from '../../game/layout.generated.js';
import { inputSpecs } from '../../game/layout.js';
import { checkStrength, type StrengthSpec } from './strength.js';

/** What a cheat can use to make up one player's input. */
interface PlayerInput {
  /** The input that the player would give honestly. */
  honest: (tick: number) => ArrayLike<number>;
  /** The same input as an aimbot would correct it, or undefined if there is no target. */
  aimed: (values: ArrayLike<number>) => ArrayLike<number> | undefined;
  /** The index of the first button among the inputs. */
  fire: number;
}

/** A cheat changes what a player plays, or how their client sends it. */
interface Cheat extends StrengthSpec {
  play?: (input: PlayerInput, tick: number, strength: number, tickRate: number) => ArrayLike<number>;
  send?: (tick: number, strength: number, tickRate: number) => Partial<SendBehaviour>;
}

/** A lag switch, or the dropping of packets, makes one outage in each cycle. */
const CYCLE_SECONDS = 2;
/** How many periods of a player's input are searched for one to loop. */
const MACRO_TRIES = 10;

function ticksLeftOfOutage(tick: number, ms: number, tickRate: number): number {
  return Math.max(0, Math.round((ms * tickRate) / 1000) - (tick % Math.round(CYCLE_SECONDS * tickRate)));
}

/** Loops the first period of the player's honest input in which that input varies. */
function macro({ honest }: PlayerInput, tick: number, seconds: number, tickRate: number): ArrayLike<number> {
  const period = Math.max(2, Math.round(seconds * tickRate));
  const varies = (start: number): boolean => {
    const probes = [0.2, 0.4, 0.6, 0.8].map((share) =>
      Array.from(honest(start + Math.floor(share * period))).join(),
    );
    return new Set(probes).size > 2;
  };
  const start = Array.from({ length: MACRO_TRIES }, (_, at) => at * period).find(varies) ?? 0;
  return honest(start + (tick % period));
}

const CLIENT_CHEATS = {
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
    play({ honest, fire }, tick, presses, tickRate) {
      const togglesPerTick = Math.min(1, (2 * presses) / tickRate);
      return Array.from(honest(tick)).with(fire, Math.floor(tick * togglesPerTick) % 2);
    },
  },
  macro: { unit: 'seconds of the loop', byDefault: 2, range: [0.05, 30], play: macro },
  aimbot: {
    unit: 'the share of shots that it aims',
    byDefault: 1,
    range: [0, 1],
    play({ honest, aimed, fire }, tick, share, tickRate) {
      const values = honest(tick);
      const second = Math.floor(tick / tickRate);
      // The aimbot is on for an evenly spread `share` of the seconds.
      const isOn = Math.floor((second + 1) * share) > Math.floor(second * share);
      if (!isOn || values[fire] !== 1) return values;
      return aimed(values) ?? values;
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
  /** How many players use the cheat, counted from player 0. */
  cheaters: number;
  cheatStrength?: number;
}

/** Applies a match's cheat to the input and the packets of the players who use it. */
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

  /**
   * Wraps an input source with the cheat. `source` may react to the game, while `repeatable` gives the same input for a
   * tick whenever it is asked, which a macro needs.
   */
  source(source: InputSource, repeatable: InputSource, aimbot: () => Aimbot | undefined): InputSource {
    const { cheat, strength, fire, layout, params } = this;
    const play = cheat?.play;
    if (!play) return source;
    const cheaterSource = params.cheat === 'macro' ? repeatable : source;
    return (player, tick) => {
      if (player >= params.cheaters) return source(player, tick);
      const input: PlayerInput = {
        honest: (at) => cheaterSource(player, at),
        aimed: (values) => aimbot()?.(player, values),
        fire,
      };
      return play(input, tick, strength, layout.tickRate);
    };
  }

  sending(player: number, tick: number): SendBehaviour {
    const send = player < this.params.cheaters ? this.cheat?.send : undefined;
    return send ? { ...HONEST_SENDING, ...send(tick, this.strength, this.layout.tickRate) } : HONEST_SENDING;
  }
}
