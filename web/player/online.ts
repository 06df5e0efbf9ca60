import { GameClient } from '../../spg/client/game-client.js';
import { allTechniques } from '../../spg/client/techniques.js';
import { byId } from '../common/dom.js';
import { Controllers } from './controllers.js';
import { drawGapTrails, gapErrorFigures } from './draw-gap-trails.js';
import { GatewaySocket } from './gateway-socket.js';
import { FIGURES_EVERY_MS, showFigures, showSwitches } from './panel.js';
import { animate, canvas, importGame } from './screen.js';

/** The page is a client of an authoritative server. */
export async function playOnline(token: string, name: string): Promise<void> {
  const settings = { ...allTechniques(), ghosts: true };
  // Packets may arrive before the game has loaded, and are then ignored.
  const loaded: { client?: GameClient; controllers?: Controllers } = {};
  const socket = new GatewaySocket(
    {
      token,
      name,
      onFrame: (...received) => loaded.client?.addFrame(...received),
      onRumble: (strength) => loaded.controllers?.rumble(strength),
    },
    (nowMs) => loaded.client?.update(nowMs),
  );
  const { game, help, controls } = await socket.admitted;
  const controllers = new Controllers(controls, canvas);
  loaded.controllers = controllers;
  const client = new GameClient(await importGame(game), socket.connection, settings, () =>
    controllers.read(),
  );
  loaded.client = client;
  const { context, gapTrails, interpolator } = client;
  byId('help').textContent = help;
  byId('trails').hidden = false;
  showSwitches(settings);
  animate(
    context.view,
    (nowMs) => client.scene(nowMs),
    (pen, scene, nowMs) => settings.ghosts && drawGapTrails(pen, context, gapTrails, scene, nowMs),
  );
  setInterval(() => {
    const buffer = `${interpolator.buffer.delayMs.toFixed(0)} ms`;
    showFigures('figures', { Controller: controllers.name, ...socket.figures(), 'Jitter buffer': buffer });
    showFigures('errors', gapErrorFigures(gapTrails));
  }, FIGURES_EVERY_MS);
}
