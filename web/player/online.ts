import { GameClient } from '../../spg/client/game-client.js';
import { allTechniques } from '../../spg/client/techniques.js';
import type { MatchAdmission } from '../../spg/server/packets/server-packets.js';
import { byId } from '../common/dom.js';
import { Controllers } from './controllers.js';
import { drawGapTrails, gapErrorFigures } from './draw-gap-trails.js';
import { GatewaySocket } from './gateway-socket.js';
import { showFigures, showSwitches } from './panel.js';
import { animate, canvas, importGame } from './screen.js';

export async function playOnline(token: string, name: string): Promise<void> {
  const settings = { ...allTechniques(), ghosts: true };
  const now: { client?: GameClient; controllers?: Controllers } = {};
  let onAdmitted!: (admission: MatchAdmission) => void;
  const admitted = new Promise<MatchAdmission>((resolve) => (onAdmitted = resolve));
  const link = new GatewaySocket(
    {
      token,
      name,
      onAdmitted,
      onFrame: (frame, nowMs) => now.client?.addFrame(frame, nowMs),
      onRumble: (strength) => now.controllers?.rumble(strength),
    },
    (nowMs) => now.client?.update(nowMs),
  );
  const { game, help, controls } = await admitted;
  const controllers = (now.controllers = new Controllers(controls, canvas));
  const client = (now.client = new GameClient(await importGame(game), link.connection, settings, () =>
    controllers.read(),
  ));
  const { context, gapTrails: ghosts, interpolator: playback } = client;
  byId('help').textContent = help;
  byId('trails').hidden = false;
  showSwitches(settings);
  animate(
    context.view,
    (nowMs) => client.scene(nowMs),
    (pen, scene, nowMs) => settings.ghosts && drawGapTrails(pen, context, ghosts, scene, nowMs),
  );
  setInterval(() => {
    const buffer = `${playback.buffer.delayMs.toFixed(0)} ms`;
    showFigures('figures', { Controller: controllers.name, ...link.figures(), 'Jitter buffer': buffer });
    showFigures('errors', gapErrorFigures(ghosts));
  }, 500);
}
