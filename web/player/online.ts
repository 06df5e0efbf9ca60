import { GameClient } from '../../spg/client/game-client.js';
import { allTechniques } from '../../spg/client/techniques.js';
import type { Admission } from '../../spg/server/packets/server-packets.js';
import { byId } from '../common/dom.js';
import { Controllers } from './controllers.js';
import { drawGhosts, ghostFigures } from './ghost-marks.js';
import { Link } from './link.js';
import { showFigures, showSwitches } from './panel.js';
import { animate, importGame, picture } from './screen.js';

export async function playOnline(token: string, name: string): Promise<void> {
  const settings = { ...allTechniques(), ghosts: true };
  const now: { client?: GameClient; controllers?: Controllers } = {};
  let onAdmitted!: (admission: Admission) => void;
  const admitted = new Promise<Admission>((resolve) => (onAdmitted = resolve));
  const link = new Link(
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
  const controllers = (now.controllers = new Controllers(controls, picture));
  const client = (now.client = new GameClient(await importGame(game), link.connection, settings, () =>
    controllers.read(),
  ));
  const { stage, ghosts, playback } = client;
  byId('help').textContent = help;
  byId('trails').hidden = false;
  showSwitches(settings);
  animate(
    stage.view,
    (nowMs) => client.scene(nowMs),
    (pen, scene, nowMs) => settings.ghosts && drawGhosts(pen, stage, ghosts, scene, nowMs),
  );
  setInterval(() => {
    const buffer = `${playback.buffer.delayMs.toFixed(0)} ms`;
    showFigures('figures', { Controller: controllers.name, ...link.figures(), 'Jitter buffer': buffer });
    showFigures('errors', ghostFigures(ghosts));
  }, 500);
}
