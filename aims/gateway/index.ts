import { defineAim, InputError } from '../../aif/sdk/index.js';
import { checkControllerData } from '../../spg/controllers/check.js';
import { readControllerTable } from '../../spg/controllers/table.js';
import type { CD, Frame, GS, Refusals } from '../../spg/messages/wire.generated.js';

interface Shape {
  inputs: { FromClients: CD; GS: GS };
  outputs: { CD: CD; ToClients: Frame; Refusals: Refusals };
  params: { players: number };
}

const WARN_EVERY_MS = 5000;

export default defineAim<Shape>(async (aim) => {
  const folder = aim.access.open('controllers');
  if (!folder) throw new InputError('controllers: give the folder of the controller table.');
  const table = await readControllerTable(folder);
  let warnedAtMs = -Infinity;
  aim.on('FromClients', (data) => {
    const { accepted, refusedRows, reason } = checkControllerData(data, table, aim.params.players);
    aim.send('CD', accepted);
    if (refusedRows === 0) return;
    aim.send('Refusals', { rows: refusedRows });
    if (aim.clock.nowMs() - warnedAtMs < WARN_EVERY_MS) return;
    warnedAtMs = aim.clock.nowMs();
    aim.log.warn(`refused Controller Data: ${reason}`);
  });
  aim.on('GS', ({ frame }) => aim.send('ToClients', frame));
});
