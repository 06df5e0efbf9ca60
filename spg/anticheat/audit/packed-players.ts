import type { Detector } from '../detector.js';
import type { MonitorSnapshot } from '../monitor/match-monitor.js';
import type { PlayerEvidence } from '../monitor/player-evidence.js';
import type { Offences } from '../rules/rules.js';
import type { PlayerAudit } from './result.js';

/** Scores are kept to four decimals. As whole numbers, they lose nothing in 32 bits. */
const SCORE_SCALE = 1e4;
const NO_SCORE = -1;

/**
 * Every player's evidence and audit entry, in a form that takes almost no time to serialise. Checkpoints store these
 * keys. The sums are rounded to 32 bits, which halves their size.
 */
export interface PackedPlayers {
  version: string | undefined;
  signals: string[];
  /** For each player in turn, their sums. */
  sums: Float32Array;
  /** For each player in turn, their highest score on each signal. */
  signs: Int32Array;
  /** For each player, the rest as the JSON of a `PlayerRecord`. It is empty for one who has not been assessed. */
  records: string[];
}

/** JSON writes an infinite tick as null. */
type PlayerRecord = [
  evidence: Omit<PlayerEvidence, 'sums' | 'offences' | 'readTick' | 'votedTick'>,
  ticks: [read: number | null, voted: number | null],
  offences: [string, Offences][],
  entry: Omit<PlayerAudit, 'signs'>,
];

export function newPackedPlayers(players: number, detector: Detector | undefined): PackedPlayers {
  const signals = detector?.signalNames ?? [];
  return {
    version: detector?.version,
    signals,
    sums: new Float32Array(2 * players * signals.length),
    signs: new Int32Array(players * signals.length),
    records: new Array<string>(players).fill(''),
  };
}

/** Call it whenever a player changes, so that a checkpoint has no player left to pack. */
export function packPlayer(packed: PackedPlayers, evidence: PlayerEvidence, entry: PlayerAudit): void {
  const player = Number(entry.player);
  if (!(player < packed.records.length)) return;
  const { sums, offences, readTick, votedTick, ...otherEvidence } = evidence;
  const { signs, ...otherTotals } = entry;
  packed.sums.set(sums, player * sums.length);
  packed.signals.forEach((name, at, { length }) => {
    const score = signs[name];
    packed.signs[player * length + at] = score === undefined ? NO_SCORE : Math.round(score * SCORE_SCALE);
  });
  const record: PlayerRecord = [otherEvidence, [readTick, votedTick], [...offences], otherTotals];
  packed.records[player] = JSON.stringify(record);
}

export function unpackPlayers({ version, signals, sums, signs, records }: PackedPlayers): {
  watch: MonitorSnapshot;
  entries: Map<string, PlayerAudit>;
} {
  const dossiers = new Map<string, PlayerEvidence>();
  const entries = new Map<string, PlayerAudit>();
  const { length } = signals;
  records.forEach((json, player) => {
    if (json === '') return;
    const [evidence, [readTick, votedTick], offences, entry] = JSON.parse(json) as PlayerRecord;
    dossiers.set(entry.player, {
      ...evidence,
      readTick: readTick ?? -Infinity,
      votedTick: votedTick ?? -Infinity,
      sums: new Float64Array(sums.subarray(2 * player * length, 2 * (player + 1) * length)),
      offences: new Map(offences),
    });
    const scores = signals.map((name, at) => [name, signs[player * length + at]! / SCORE_SCALE] as const);
    entries.set(entry.player, {
      ...entry,
      signs: Object.fromEntries(scores.filter(([, score]) => score >= 0)),
    });
  });
  return { watch: { version, signals, dossiers }, entries };
}
