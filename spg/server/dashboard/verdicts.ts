import type { Panel, PanelTable } from '../../../aif/sdk/dashboard.js';
import type { Verdict } from '../../game/messages/wire.generated.js';
import { truncate } from './figures.js';

export const MAX_LISTED_VERDICTS = 50;

/** The latest verdicts, each under the name that its player had then. */
export class VerdictsPanel {
  private rows: PanelTable['rows'] = [];
  private count = 0;

  add(who: string, { action, score, flagged, fromTick, toTick, reasons }: Omit<Verdict, 'player'>): void {
    const evidence = truncate(`Ticks ${fromTick} to ${toTick}: ${reasons.join('; ')}`, 500);
    const cells = [truncate(who, 160), truncate(action, 20), score, evidence];
    this.rows = [{ cells, tone: flagged ? 'bad' : 'good' }, ...this.rows.slice(0, MAX_LISTED_VERDICTS - 1)];
    this.count++;
  }

  read(): Panel {
    const { rows, count } = this;
    const which = count > rows.length ? `The last ${rows.length} of ${count}` : 'All';
    return {
      title: 'Verdicts',
      note: `${which} since the run began, the newest first. A higher score is more suspect.`,
      table: {
        headings: ['Who', 'Action', '>Score', 'Evidence'],
        rows,
        whenEmpty: 'Nobody has been flagged.',
      },
    };
  }
}
