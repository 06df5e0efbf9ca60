// Migrates the Handler's snapshots of the first release, which have no `version` field.
import type { MonitorSnapshot } from '../../anticheat/monitor/match-monitor.js';
import type { SavedMatch } from '../handler/live-match.js';
import type { SavedMatches } from '../handler/live-matches.js';
import type { SavedRows } from '../handler/saved-rows.js';
import type { PlayerVerdict } from '../protocol.generated.js';

interface MatchV1 {
  serial: string;
  tick: number;
  heardAtMs: number;
  left: string[];
  rows: Omit<SavedRows, 'cells' | 'corrected'> & { cells: Float32Array };
  audit?: { watch: MonitorSnapshot; flagged: string[] } | null;
}

export interface MatchesV1 extends Pick<SavedMatches, 'layout' | 'names' | 'begun'> {
  version?: undefined;
  matches: [string, MatchV1][];
}

function upgradeMatch({ serial, tick, heardAtMs, left, rows, audit }: MatchV1): SavedMatch {
  let rowCount = 0;
  const roster = rows.players.map((id, at) => {
    rowCount += rows.counts[at]!;
    const lastTick = rows.ticks[rowCount - 1]!;
    const hasLeft = left.includes(id);
    return { id, tick: lastTick, hasLeft, leftTick: hasLeft ? lastTick : -Infinity };
  });
  const flagOf = (player: string): PlayerVerdict => {
    const fromTick = audit!.watch.dossiers.get(player)?.calmTick ?? tick;
    return { player, score: 1, flagged: true, fromTick, toTick: tick, reasons: [], action: 'report' };
  };
  return {
    serial,
    heardAtMs,
    roster,
    unsent: [],
    ids: 'slots',
    // Version 1 did not store the round's first tick, and most rounds begin at 0.
    counter: { firstTick: Math.min(0, tick), tick, serverTick: tick },
    rows: { ...rows, cells: Float64Array.from(rows.cells), corrected: new Uint8Array(rows.ticks.length) },
    audit: audit ? { watch: audit.watch, flags: audit.flagged.map(flagOf) } : undefined,
    unseen: { model: undefined, values: [] },
  };
}

export function upgradeMatches(saved: MatchesV1): SavedMatches {
  const matches = saved.matches.map(([id, match]): [string, SavedMatch] => [id, upgradeMatch(match)]);
  return { ...saved, version: 2, matches, undelivered: [] };
}
