// An AIM that replaces the Scorer in the anticheat benchmark, and counts what each player of the arena achieved.
import { defineAim } from '../aif/sdk/index.js';
import { FinalFrames } from '../spg/game/messages/final-frames.js';
import { column, Origin, unpackOperations } from '../spg/game/messages/frame.js';
import type { Frame, GS } from '../spg/game/messages/wire.generated.js';

export interface PlayerStats {
  hits: number;
  hitsTaken: number;
  score: number;
  /** The ticks at which the player's input was missing, and those at which the anticheat corrected it. */
  missing: number;
  corrected: number;
}

export interface ArenaStats {
  ticks: number;
  lateTicks: number;
  stateHash: string;
  players: PlayerStats[];
}

interface Shape {
  inputs: { GS: GS; Report: unknown; Truth: unknown; GSp: unknown; Refusals: unknown };
  outputs: { Summary: ArenaStats };
  params: { players: number; ticks: number };
}

export default defineAim<Shape>((aim) => {
  const { ticks } = aim.params;
  const players = Array.from({ length: aim.params.players }, () => ({
    hits: 0,
    hitsTaken: 0,
    score: 0,
    missing: 0,
    corrected: 0,
  }));
  const frames = new FinalFrames();
  const count = (frame: Frame): void => {
    for (const { source, destination } of unpackOperations(frame, 'hit')) {
      if (players[source]) players[source].hits++;
      if (players[destination]) players[destination].hitsTaken++;
    }
    players.forEach((player, row) => {
      const origin = frame.inputs.origins[row];
      player.score = column(frame.actors, 'score')[row]!;
      if (origin === Origin.corrected) player.corrected++;
      else if (origin !== Origin.real) player.missing++;
    });
  };
  for (const port of ['Report', 'Truth', 'GSp', 'Refusals'] as const) aim.on(port, () => {});
  aim.on('GS', (state) => {
    frames.add(state).forEach(count);
    if (state.frame.tick >= ticks - 1) aim.finish();
  });
  return {
    stop() {
      frames.upTo().forEach(count);
      aim.send('Summary', { ticks, lateTicks: 0, stateHash: '', players });
    },
  };
});
