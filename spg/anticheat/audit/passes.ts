// Some of what an audit needs is known only after all of the play has been read, so it may read that play again.
import type { SwappedTwin } from '../../twin/swapped-twin.js';
import { listed } from '../../wording.js';
import type { Detector } from '../detector.js';
import type { Lobby } from '../staleness/lobby.js';
import { describeStale, findStaleSignals, type StaleSignal } from '../staleness/stale-signals.js';
import type { AuditMatchOptions } from './audit-match.js';
import type { PlayerAudit } from './result.js';
import { SwappedTwinSignals } from './swapped-twin-signals.js';
import { excerptsOf } from './without-details.js';

/** For a pass after the first, which has given every warning. */
const NO_WARNINGS = { onWarning: (): void => {} };

/** Runs a detector once over all of the play, with some of the audit's options replaced. */
export type Pass = (detector: Detector, overrides: AuditMatchOptions) => Promise<PlayerAudit[]>;

/** What the passes over the play have found. */
export interface Findings {
  players: PlayerAudit[];
  stale: StaleSignal[];
  notes: string[];
}

/** Scores the players. If that shows the model to be stale, a second pass scores them without the signals concerned. */
export async function auditAll(detector: Detector, pass: Pass, trustModel = false): Promise<Findings> {
  // A pass takes one match after another, and of each that has ended only the tallies are kept.
  const lobbies: Pick<Lobby, 'tallies'>[] = [];
  const update = (lobby: Lobby): void => {
    if (lobbies.at(-1) === lobby) return;
    const ended = lobbies.pop();
    lobbies.push(...(ended ? [{ tallies: ended.tallies }] : []), lobby);
  };
  const players = await pass(detector, { staleness: { signals: [], update } });
  const stale = trustModel ? [] : findStaleSignals(lobbies);
  if (stale.length === 0) return { players, stale, notes: [] };
  return {
    players: await pass(detector, { staleness: { signals: stale, update: () => {} }, ...NO_WARNINGS }),
    stale,
    notes: [`${describeStale(stale)} If this play is of suspects alone, give --trust-model.`],
  };
}

/** Begins with one more pass, which measures the baselines with the swapped AIMs. */
export async function auditSwapped(
  detector: Detector,
  twin: SwappedTwin,
  pass: Pass,
  trustModel?: boolean,
): Promise<Findings> {
  const signals = new SwappedTwinSignals(detector, twin);
  await pass(detector, { measure: (blocks) => signals.measureAndCollect(blocks), details: false });
  const recalibrated = signals.recalibratedDetector();
  const swappedPass: Pass = (passDetector, overrides) =>
    pass(passDetector, { ...overrides, ...NO_WARNINGS, measure: (blocks) => signals.measure(blocks) });
  const { players, stale, notes } = await auditAll(recalibrated, swappedPass, trustModel);
  // An excerpt's predictions come from the model's own twin, and would mislead.
  for (const excerpt of players.flatMap(excerptsOf)) excerpt.predictions = [];
  const used = signals.affected.filter((signal) => recalibrated.manifest.twin?.norms[signal]);
  const unused = signals.affected.filter((signal) => !used.includes(signal));
  const sentences = [
    `${listed(twin.swapped.map((name) => name.toUpperCase()))} came from --swap.`,
    used.length > 0 &&
      `What is usual for ${listed(used)} was measured on this play itself, so most of it must be honest.`,
    unused.length > 0 &&
      `There was too little evidence to use ${listed(unused)}. A swapped AIM gives none without radii or surprises.`,
  ];
  return { players, stale, notes: [...notes, sentences.filter(Boolean).join(' ')] };
}
