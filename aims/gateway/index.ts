import { defineAim, InputError } from '../../aif/sdk/index.js';
import { GAMES } from '../../games/index.js';
import { tableForGame } from '../../spg/controllers/plays-as.js';
import { readControllerTable } from '../../spg/controllers/table.js';
import { Gate } from '../../spg/gateway/gate.js';
import type { CD, Frame, GS, Refusals, Verdict, Violations } from '../../spg/messages/wire.generated.js';
import { loadGame, type GameParams } from '../../spg/open-game.js';
import { ownSnapshot } from '../../spg/own-snapshot.js';
import { arrivingTick } from '../../spg/server/timeline.js';

interface Shape {
  inputs: { FromClients: CD; GS: GS; Verdict: Verdict };
  outputs: { CD: CD; ToClients: Frame; Refusals: Refusals; Violations: Violations };
  params: GameParams & { players: number };
}

const WARN_EVERY_MS = 5000;

export default defineAim<Shape>(async (aim) => {
  const { layout, controls } = await loadGame(aim, GAMES);
  const folder = aim.access.open('controllers');
  if (!folder) throw new InputError('controllers: give the folder of the controller table.');
  const table = tableForGame(await readControllerTable(folder), controls);
  let gate = new Gate(table, aim.params.players);
  let warnedAtMs = -Infinity;
  aim.on('FromClients', (data) => {
    const tick = arrivingTick(layout, aim.clock.nowMs());
    const { accepted, refusedRows, reason, offences } = gate.check(data, tick);
    aim.send('CD', accepted);
    if (offences.length > 0) aim.send('Violations', { tick: Math.max(0, tick), offences });
    if (refusedRows > 0) aim.send('Refusals', { rows: refusedRows });
    if (reason === undefined || aim.clock.nowMs() - warnedAtMs < WARN_EVERY_MS) return;
    warnedAtMs = aim.clock.nowMs();
    aim.log.warn(`refused Controller Data: ${reason}`);
  });
  aim.on('GS', ({ frame }) => aim.send('ToClients', frame));
  aim.on('Verdict', ({ player, action }) => {
    if (action === 'kick') gate.kick(player);
  });
  return ownSnapshot(
    'gateway 1',
    () => gate.state,
    (state) => (gate = new Gate(table, aim.params.players, state)),
  );
});
