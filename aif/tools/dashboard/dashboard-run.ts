import type { LogRecord } from '../../control/logs.js';
import { type ListedOptions, ListedRun } from '../../control/management/listed-run.js';
import type { Secrets } from '../../control/management/run-server.js';
import type { Echo, EchoRequest } from '../../control/operations.js';
import type { RunResult } from '../../control/workflow-run.js';
import { Dashboard, dashboardPort } from './dashboard.js';
import type { Instruments } from './instrument.js';
import { LogTail } from './log-tail.js';

export interface DashboardRunOptions extends ListedOptions {
  /** Serves the dashboard on this loopback port. With `true`, any free port is used. */
  ui?: boolean | number | string;
  /** Adds panels to those that the dashboard shows for every workflow. */
  instruments?: Instruments;
}

/** A listed run that also serves its dashboard, if `ui` asks for one. */
export class DashboardRun extends ListedRun {
  /** The dashboard's link, once a run with `ui` has started. It holds the access token, so never write it to a log. */
  dashboardUrl: string | undefined;

  private readonly ui: { port: number; logs: LogTail; instruments?: Instruments } | undefined;
  private dashboard: Dashboard | undefined;

  constructor(workflow: string, options: DashboardRunOptions = {}) {
    const { ui: uiOption = false, instruments, onLog } = options;
    const ui =
      uiOption === false ? undefined : { port: dashboardPort(uiOption), logs: new LogTail(), instruments };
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
