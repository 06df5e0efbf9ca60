import type { LogRecord } from '../../control/logs.js';
import { type ListedOptions, ListedRun } from '../../control/management/listed-run.js';
import type { Secrets } from '../../control/management/run-server.js';
import type { Echo, EchoRequest } from '../../control/operations.js';
import type { RunResult } from '../../control/workflow-run.js';
import { Dashboard, dashboardPort } from './dashboard.js';
import type { Instruments } from './instrument.js';
import { LogTail } from './log-tail.js';

export interface DashboardRunOptions extends ListedOptions {
  /** Serves the dashboard on this port of loopback, or with `true` on any that is free. */
  ui?: boolean | number | string;
  /** What the dashboard shows beyond what it does for any workflow. */
  instruments?: Instruments;
}

/** A listed run that also serves its dashboard, if `ui` asks for one. */
export class DashboardRun extends ListedRun {
  /** With `ui`, set once it has started. It holds the token, so it is for the user's eyes and for no log. */
  dashboardUrl: string | undefined;

  private readonly ui: { port: number; logs: LogTail; instruments?: Instruments } | undefined;
  private dashboard: Dashboard | undefined;

  constructor(workflow: string, options: DashboardRunOptions = {}) {
    const { ui: wanted = false, instruments, onLog } = options;
    const ui =
      wanted === false ? undefined : { port: dashboardPort(wanted), logs: new LogTail(), instruments };
    super(workflow, {
      ...options,
      onLog(record) {
        ui?.logs.add(record);
        onLog?.(record);
      },
    });
    this.ui = ui;
  }

  override async secrets(): Promise<Secrets> {
    return { ...(await super.secrets()), dashboardUrl: this.dashboardUrl };
  }

  override note(record: LogRecord): void {
    super.note(record);
    this.ui?.logs.add(record);
  }

  protected override async openServers(name: string): Promise<void> {
    await super.openServers(name);
    if (!this.ui) return;
    const { port, logs, instruments } = this.ui;
    this.dashboard = new Dashboard(this, { name, logs, instruments });
    this.dashboardUrl = await this.dashboard.listen(port);
  }

  protected override initialEchoes(): [EchoRequest, (echo: Echo) => void][] {
    return this.dashboard?.probes.permanentEchoes ?? [];
  }

  protected override closeServers(result: RunResult): Promise<unknown> {
    return Promise.all([super.closeServers(result), this.dashboard?.close(result)]);
  }
}
