import type { AimView, Chart } from '../../aif/tools/dashboard/protocol.js';
import { byId, element } from '../common/dom.js';
import { ChartHistory } from './chart-history.js';
import { drawChart, drawSparkline } from './charts.js';
import { TableView } from './table.js';
import { setText, TONES } from './ui-helpers.js';

const HEADINGS = [
  'AIM',
  'State',
  '>In/s',
  '>Out/s',
  '>Queue',
  '>Dropped',
  '>p99 ms',
  'p99, a minute',
  '>CPU %',
  '>MB',
];
const PORT_HEADINGS = ['Port', '>Msg/s', '>kB/s', '>Waiting', '>Dropped', '>p99 ms'];

function latencies({ latencyMs }: AimView): Chart['values'] {
  return [
    ['median', latencyMs.median],
    ['p99', latencyMs.p99],
  ];
}

/** Shows the table of all AIMs, and the details of the selected one. */
export class AimsView {
  private readonly table = new TableView();
  private readonly ports = new TableView();
  private readonly rowStates = new Map<string, { history: ChartHistory; button: HTMLElement }>();

  constructor(private readonly select: (aim: string) => void) {
    byId('aims').append(this.table.root);
    byId('aim-ports').append(this.ports.root);
  }

  /** Adds each AIM's latencies to its history. */
  record(aims: AimView[], atMs: number): void {
    for (const aim of aims) this.rowStateOf(aim.name).history.add(atMs, latencies(aim));
  }

  show(aims: AimView[], selected: AimView | undefined): void {
    const rows = aims.map((aim) => {
      const { history, button } = this.rowStateOf(aim.name);
      const state = element('span', { className: TONES[aim.state] }, aim.state);
      const flow = [aim.inPerSecond, aim.outPerSecond, aim.queued, aim.dropped];
      const usage = [aim.cpuPercent, aim.memoryBytes && aim.memoryBytes / 1e6];
      const cells = [button, state, ...flow, aim.latencyMs.p99, drawSparkline(history, 'p99'), ...usage];
      return { cells, tone: aim === selected ? 'chosen' : '' };
    });
    this.table.show({ headings: HEADINGS, rows, whenEmpty: 'None has started yet.' });
    byId('aim').hidden = !selected;
    if (selected) this.showDetails(selected);
  }

  private showDetails(aim: AimView): void {
    const { name, state, implementation, restarts, swaps, inputs, outputs } = aim;
    setText(byId('aim-name'), name);
    setText(byId('aim-state'), state);
    byId('aim-state').className = `pill ${TONES[state]}`;
    setText(byId('aim-facts'), `runs ${implementation} · restarts ${restarts} · swaps ${swaps}`);
    byId('aim-latency').replaceChildren(
      drawChart({ unit: 'ms', values: latencies(aim) }, this.rowStateOf(name).history),
    );
    const rows = [
      ...inputs.map(({ name, perSecond, queued, depth, dropped, latencyMs }) => ({
        cells: [`← ${name}`, perSecond, '', `${queued} of ${depth}`, dropped, latencyMs.p99],
      })),
      ...outputs.map(({ name, perSecond, bytesPerSecond, waiting }) => ({
        cells: [`→ ${name}`, perSecond, bytesPerSecond / 1000, waiting, '', ''],
        tone: waiting > 0 ? 'warn' : '',
      })),
    ];
    this.ports.show({ headings: PORT_HEADINGS, rows, whenEmpty: 'It reports no ports.' });
  }

  private rowStateOf(name: string): { history: ChartHistory; button: HTMLElement } {
    if (!this.rowStates.has(name)) {
      const button = element('button', { className: 'plain', onclick: () => this.select(name) }, name);
      this.rowStates.set(name, { history: new ChartHistory(), button });
    }
    return this.rowStates.get(name)!;
  }
}
