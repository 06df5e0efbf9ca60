import type { MatchAdmission } from '../../spg/server/packets/server-packets.js';
import { PagePeer } from '../../spg/sync/lockstep/browser/page-peer.js';
import { byId } from '../common/dom.js';
import { Controllers } from './controllers.js';
import { GatewaySocket } from './gateway-socket.js';
import { showFigures, showStatus } from './panel.js';
import { animate, canvas, importGame } from './screen.js';

/** The page is a peer: it runs the whole match, and the gateway only passes its packets on. */
export async function playLockstep(token: string, name: string): Promise<void> {
  const now: { peer?: PagePeer } = {};
  let onAdmitted!: (admission: MatchAdmission) => void;
  const admitted = new Promise<MatchAdmission>((resolve) => (onAdmitted = resolve));
  const link = new GatewaySocket(
    {
      token,
      name,
      onAdmitted(admission) {
        now.peer?.rejoin();
        onAdmitted(admission);
      },
      onRelay: (bytes) => now.peer?.receive(bytes),
    },
    (nowMs) => now.peer?.update(nowMs),
  );
  const admission = await admitted;
  const controllers = new Controllers(admission.controls, canvas);
  const peer = (now.peer = new PagePeer(await importGame(admission.game), link.connection, controllers));
  byId('help').textContent = admission.help;
  animate(peer.stage.view, (nowMs) => peer.scene(nowMs));
  setInterval(() => {
    showFigures('figures', { Controller: controllers.name, ...link.figures(), ...peer.figures() });
    if (peer.isOver) showStatus('The match is over.', true);
  }, 500);
}
