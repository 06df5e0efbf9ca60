import type { GameDefinition } from '../../spg/game/game.js';
import { drawPicture } from '../../spg/game/picture.js';
import type { Pen, Scene, View } from '../../spg/game/view.js';
import { byId } from '../common/dom.js';

export const canvas = byId<HTMLCanvasElement>('picture');
const MAX_PIXEL_RATIO = 2;

/** `game` is a built-in game's name, or a module's address. */
export async function importGame(game: string): Promise<GameDefinition> {
  if (game.startsWith('/')) return ((await import(game)) as { default: GameDefinition }).default;
  return (await import('../../games/index.js')).GAMES[game]!;
}

/** Setting a canvas's size clears it, so that is done only when the size changes. */
export function resizeCanvas(width: number, height: number): void {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}

/** Draws on every animation frame. Each scene is also dispatched as a `scene` event, for scripts and tests. */
export function animate(
  view: View,
  sceneAt: (nowMs: number) => Scene | undefined,
  drawOverlay?: (pen: Pen, scene: Scene, nowMs: number) => void,
): void {
  const pen = canvas.getContext('2d', { alpha: false })!;
  const draw = (): void => {
    requestAnimationFrame(draw);
    const nowMs = performance.now();
    const scene = sceneAt(nowMs);
    const ratio = Math.min(MAX_PIXEL_RATIO, devicePixelRatio);
    const width = Math.round(canvas.clientWidth * ratio);
    const height = Math.round(canvas.clientHeight * ratio);
    if (!scene || width * height === 0) return;
    resizeCanvas(width, height);
    drawPicture(pen, view, scene, canvas, () => drawOverlay?.(pen, scene, nowMs));
    dispatchEvent(new CustomEvent('scene', { detail: scene }));
  };
  draw();
}
