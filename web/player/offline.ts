import { OfflineMatch } from '../../spg/client/offline-match.js';
import type { MatchInfo } from '../../spg/server/packets/server-packets.js';
import { byId } from '../common/dom.js';
import { Controllers } from './controllers.js';
import { FIGURES_EVERY_MS, showFigures } from './panel.js';
import { animate, canvas, importGame } from './screen.js';

/** The whole match runs in the page, against bots. */
export async function playOffline(matchInfo: MatchInfo, name: string): Promise<void> {
  const controllers = new Controllers(matchInfo.controls, canvas);
  const match = new OfflineMatch(
    await importGame(matchInfo.game),
    { ...matchInfo, name: name || 'You' },
    controllers,
  );
  byId('help').textContent = matchInfo.help;
  animate(match.context.view, (nowMs) => match.scene(nowMs));
  setInterval(
    () => showFigures('figures', { Controller: controllers.name, Server: 'none: all runs in this page' }),
    FIGURES_EVERY_MS,
  );
}
