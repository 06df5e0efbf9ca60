import type { GameContext } from '../../spg/client/game-context.js';
import { type GapTrails, STAND_IN_BY_ORIGIN } from '../../spg/client/gap-trails.js';
import type { Pen, Scene } from '../../spg/game/view.js';
import type { Figures } from './panel.js';

/** These match the legend's colours in style.css. */
const COLOURS = { twin: '#e879f9', repeatLast: '#60a5fa', deadReckoning: '#fbbf24', truth: '#ffffff' };
/** A trail stays for the first half of this time after its gap, and fades out in the second. */
const LINGER_MS = 2000;

function drawRing(pen: Pen, [x = 0, y = x]: number[], radius: number): void {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.stroke();
}

/** Draws the player's own trails, and a dashed ring round any other player whose input is missing. */
export function drawGapTrails(
  pen: Pen,
  context: GameContext,
  { trails }: GapTrails,
  { frame }: Scene,
  nowMs: number,
): void {
  const { radius } = context.view;
  pen.lineWidth = radius / 7;
  for (const trail of trails) {
    pen.globalAlpha = Math.max(0, Math.min(1, 2 - (2 * (nowMs - trail.endedAtMs)) / LINGER_MS));
    const paths = { deadReckoning: trail.deadReckoning, [trail.standIn]: trail.server, truth: trail.truth };
    Object.entries(paths).forEach(([method, path], at) => {
      pen.strokeStyle = COLOURS[method as keyof typeof COLOURS];
      pen.beginPath();
      for (const [x = 0, y = x] of path) pen.lineTo(x, y);
      pen.stroke();
      // Each ring is smaller than the last, so that all three stay visible where they coincide.
      drawRing(pen, path.at(-1)!, radius * (1.2 - 0.2 * at));
    });
  }
  pen.globalAlpha = 1;
  pen.setLineDash([radius / 3, radius / 3]);
  frame.actors.ids.forEach((id, row) => {
    const standIn = STAND_IN_BY_ORIGIN[frame.actors.origins[row]!];
    const position = context.positionOf(frame, id);
    if (!standIn || !position || id === context.player) return;
    pen.strokeStyle = COLOURS[standIn];
    drawRing(pen, position, 1.7 * radius);
  });
  pen.setLineDash([]);
}

export function gapErrorFigures({ errors }: GapTrails): Figures {
  const format = ({ ticks, server, deadReckoning }: typeof errors.twin): string =>
    ticks > 0
      ? `${(server / ticks).toFixed(1)} (${(deadReckoning / ticks).toFixed(1)}), ${ticks} ticks`
      : 'no gap yet';
  return {
    'Mean error': '(of dead reckoning)',
    Twin: format(errors.twin),
    'Repeat last': format(errors.repeatLast),
  };
}
