import type { Clock } from '../../../aif/sdk/index.js';
import type { Layout } from '../../game/layout.generated.js';
import { column } from '../../game/messages/frame.js';
import type { GS } from '../../game/messages/wire.generated.js';
import { WARM_UP_PLAYERS, warmUp, warmUpState } from '../../game/warm-up.js';
import type { Detector } from '../detector.js';
import { Auditor, type AuditorOptions } from './auditor.js';

/** A large match leaves no time to spare, so it is warmed up on this many times as much play. */
const TICKS_PER_ROUND_IF_LARGE = 4;

/** Rows are judged only if training has seen their categories, so each gets its commonest value. */
function usableState(layout: Layout, { filter: { format } }: Detector, tick: number): GS {
  const state = warmUpState(layout, tick);
  const { inputs, actors } = state.frame;
  for (const { name, kind, input, at } of format.columns) {
    const values = column(input ? inputs : actors, name);
    if (kind === 'category') values.fill(Number(format.profile.vocabularies[at]![0]));
    else if (kind === 'digital') values.set(values.map(Math.round));
  }
  return state;
}

/** Judges a match of random play, in turns if the real one will be. */
export function warmUpAuditor(
  clock: Clock,
  layout: Layout,
  detector: Detector,
  options: AuditorOptions,
): void {
  const isLarge = options.players > options.auditBudget;
  const auditBudget = isLarge ? WARM_UP_PLAYERS - 1 : WARM_UP_PLAYERS;
  const auditor = new Auditor(layout, detector, { ...options, players: WARM_UP_PLAYERS, auditBudget });
  const ticksPerRound = isLarge ? TICKS_PER_ROUND_IF_LARGE : 1;
  warmUp(clock, (round) => {
    for (let tick = round * ticksPerRound; tick < (round + 1) * ticksPerRound; tick++)
      auditor.addState(usableState(layout, detector, tick));
  });
}
