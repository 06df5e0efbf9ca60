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

/** Draws at each of the screen's frames. Each scene is also given to the event `scene`, for scripts and tests. */
export function animate(
  view: View,
  sceneAt: (nowMs: number) => Scene | undefined,
  marks?: (pen: Pen, scene: Scene, nowMs: number) => void,
): void {
  const pen = canvas.getContext('2d', { alpha: false })!;
  const draw = (): void => {
    requestAnimationFrame(draw);
    const nowMs = performance.now();
    const scene = sceneAt(nowMs);
    const ratio = Math.min(MAX_PIXEL_RATIO, devicePixelRatio);
    const [width, height] = [Math.round(canvas.clientWidth * ratio), Math.round(canvas.clientHeight * ratio)];
    if (!scene || width * height === 0) return;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    drawPicture(pen, view, scene, canvas, () => marks?.(pen, scene, nowMs));
    dispatchEvent(new CustomEvent('scene', { detail: scene }));
  };
  draw();
}
