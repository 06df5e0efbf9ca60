import { OfflineMatch } from '../../spg/client/offline-match.js';
import type { MatchFacts } from '../../spg/server/packets/server-packets.js';
import { byId } from '../common/dom.js';
import { Controllers } from './controllers.js';
import { showFigures } from './panel.js';
import { animate, importGame, picture } from './screen.js';

export async function playOffline(facts: MatchFacts, name: string): Promise<void> {
  const controllers = new Controllers(facts.controls, picture);
  const match = new OfflineMatch(
    await importGame(facts.game),
    { ...facts, name: name || 'You' },
    controllers,
  );
  byId('help').textContent = facts.help;
  animate(match.stage.view, (nowMs) => match.scene(nowMs));
  setInterval(
    () => showFigures('figures', { Controller: controllers.name, Server: 'none: all runs in this page' }),
    500,
  );
}
