import type { Panel, PanelTable } from '../../../aif/sdk/dashboard.js';
import type { Verdict } from '../../game/messages/wire.generated.js';
import { truncate } from './figures.js';

export const MAX_LISTED_VERDICTS = 50;

/** The lengths at which each cell's text is cut off. */
const MAX_LENGTH = { who: 160, action: 20, evidence: 500 };

/** Shows the latest verdicts, each under the name that its player had at the time. */
export class VerdictsPanel {
  private rows: PanelTable['rows'] = [];
  private count = 0;

  add(who: string, { action, score, flagged, fromTick, toTick, reasons }: Omit<Verdict, 'player'>): void {
    const evidence = truncate(`Ticks ${fromTick} to ${toTick}: ${reasons.join('; ')}`, MAX_LENGTH.evidence);
    const cells = [truncate(who, MAX_LENGTH.who), truncate(action, MAX_LENGTH.action), score, evidence];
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
