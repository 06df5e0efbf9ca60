import { PagePeer } from '../../spg/sync/lockstep/browser/page-peer.js';
import { byId } from '../common/dom.js';
import { Controllers } from './controllers.js';
import { GatewaySocket } from './gateway-socket.js';
import { FIGURES_EVERY_MS, showFigures, showStatus } from './panel.js';
import { animate, canvas, importGame } from './screen.js';

/** The page is a peer: it runs the whole match, and the gateway only passes its packets on. */
export async function playLockstep(token: string, name: string): Promise<void> {
  // Packets may arrive before the game has loaded, and are then ignored.
  const loaded: { peer?: PagePeer } = {};
  const socket = new GatewaySocket(
    { token, name, onAdmitted: () => loaded.peer?.rejoin(), onRelay: (bytes) => loaded.peer?.receive(bytes) },
    (nowMs) => loaded.peer?.update(nowMs),
  );
  const admission = await socket.admitted;
  const controllers = new Controllers(admission.controls, canvas);
  const peer = new PagePeer(await importGame(admission.game), socket.connection, controllers);
  loaded.peer = peer;
  byId('help').textContent = admission.help;
  animate(peer.context.view, (nowMs) => peer.scene(nowMs));
  setInterval(() => {
    showFigures('figures', { Controller: controllers.name, ...socket.figures(), ...peer.figures() });
    if (peer.isOver) showStatus('The match is over.', { isFinal: true });
  }, FIGURES_EVERY_MS);
}
