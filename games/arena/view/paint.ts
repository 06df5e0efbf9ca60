import { type Operation, type Pen, type Scene, unpackOperations } from '../../../spg/game/index.js';

export const COLOURS = {
  floor: '#111936',
  grid: '#1a2449',
  wall: '#2c3a6e',
  edge: '#5a70c0',
  danger: '#f43f5e',
  own: '#4ade80',
  cpu: '#fb923c',
  text: '#e6ebf7',
  faint: '#97a3c2',
  panel: '#070b18',
};
const PLAYER_COLOURS = [
  '#38bdf8',
  '#f472b6',
  '#facc15',
  '#a78bfa',
  '#2dd4bf',
  '#f87171',
  '#93c5fd',
  '#e2e8f0',
];

export function colourOf({ player, names }: Scene, id: number): string {
  if (id === player) return COLOURS.own;
  return id >= names.length ? COLOURS.cpu : PLAYER_COLOURS[id % PLAYER_COLOURS.length]!;
}

export function nameOf({ names }: Scene, id: number): string {
  return names[id] ?? 'Drone';
}

export function font(size: number, weight = 600): string {
  return `${weight} ${size}px system-ui, "DejaVu Sans", sans-serif`;
}

export function disc(pen: Pen, x: number, y: number, radius: number, colour: string, alpha = 1): void {
  pen.fillStyle = colour;
  pen.globalAlpha = alpha;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
  pen.globalAlpha = 1;
}

export function box(
  pen: Pen,
  [x, y, width, height]: [number, number, number, number],
  colour: string,
  alpha = 1,
): void {
  pen.fillStyle = colour;
  pen.globalAlpha = alpha;
  pen.beginPath();
  pen.roundRect(x, y, width, height, Math.min(6, width / 2, height / 2));
  pen.fill();
  pen.globalAlpha = 1;
}

/**
 * The operations of one method in the last `ticks` ticks. `progress` is the share of that time which has passed since
 * each.
 */
export function recent<Param extends string>(
  { events }: Scene,
  method: string,
  ticks: number,
): (Operation<Param> & { progress: number })[] {
  return events
    .filter(({ ageTicks }) => ageTicks < ticks)
    .flatMap((event) =>
      unpackOperations<Param>(event, method).map((each) => ({ ...each, progress: event.ageTicks / ticks })),
    );
}
