import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { BusAddress } from '../../aif/communication/bus/bus-address.js';
import { brokerConfig, newPassword } from '../../aif/control/broker/broker-config.js';
import { deployedAccounts } from '../../aif/control/broker/permissions.js';
import { loadWorkflow } from '../../aif/metadata/load-workflow.js';
import { packagePath } from '../../aif/platform/paths.js';
import { saveModel } from '../../aif/storage/models.js';
import { markedProcesses, signalIfAlive } from '../../aif/tools/conformance/leaked-processes.js';
import { setFlags } from '../run-commands.js';
import { requireNatsServer } from '../start-broker.js';
import { Disk } from './disk.js';
import { freePort } from './ports.js';
import { RestartableProcess, until } from './processes.js';

/**
 * `local` is `aif run` on an external broker. `deployed` adds an `aif worker` for each AIM, and `cluster` has
 * three brokers.
 */
export type DeploymentMode = 'local' | 'deployed' | 'cluster';

export const AIMS = ['Source', 'Adder', 'Writer', 'Sink', 'Sampler'];
export const RUN_NAME = 'chaos';
/** Every process of a round inherits this environment variable, with the round's own random value. */
const MARK_VARIABLE = 'CHAOS';
const WORKFLOW = packagePath('bench/chaos/workflow/chaos.json');

/** The brokers, controller and workers of one round, started as a user would start them, and its AIMs' event logs. */
export class TestDeployment {
  readonly folder = mkdtempSync(join(tmpdir(), 'aif-chaos-'));
  /** The disk for Storage, and for the models that are being saved. */
  readonly disk: Disk;
  readonly brokers: RestartableProcess[] = [];
  /** The `aif worker` of each AIM. */
  readonly agents = new Map<string, RestartableProcess>();
  controller!: RestartableProcess;
  /** Whether two faults are under way at once. */
  hasOtherFault = false;
  /** The broker's address, with the controller's credentials. */
  address!: BusAddress;

  private readonly mark = randomUUID();
  private readonly created: RestartableProcess[] = [];

  constructor(
    readonly mode: DeploymentMode,
    canFill: boolean,
  ) {
    this.disk = new Disk(join(this.folder, 'disk'), canFill);
    mkdirSync(join(this.folder, 'events'));
  }

  get home(): string {
    return join(this.disk.path, 'home');
  }

  /** The ids of the live processes that this round has started, directly or not. */
  get processes(): number[] {
    return markedProcesses(this.mark, MARK_VARIABLE).map(({ pid }) => pid);
  }

  get logs(): string {
    const others = [...this.brokers, ...this.agents.values()];
    const tail = ({ name, stderr }: RestartableProcess, length: number): string =>
      `--- ${name}\n${stderr.slice(-length)}`;
    return [tail(this.controller, 4000), ...others.map((other) => tail(other, 1200))].join('\n');
  }

  async start(): Promise<void> {
    const set = { eventFolder: join(this.folder, 'events'), model: join(this.folder, 'model') };
    await saveModel(set.model, { 'weights.bin': randomBytes(1_200_000) });
    const users = deployedAccounts(RUN_NAME, loadWorkflow(WORKFLOW, { set }).graph).map((account) => ({
      ...account,
      password: newPassword(),
    }));
    const url = await this.startBrokers(this.mode === 'local' ? undefined : users);
    const aif = (name: string, worker: string | undefined, args: string[]): RestartableProcess => {
      const { user, password } = users.find((account) => account.worker === worker)!;
      const creds = join(this.folder, `${name}.creds`);
      writeFileSync(creds, `${user}:${password}`);
      if (!worker) this.address = { url, credentials: { user, password } };
      const env = this.mode === 'local' ? { AIF_HOME: this.home } : { AIF_BUS_CREDS: creds };
      return this.createProcess(
        name,
        [process.execPath, packagePath('dist/bin/aif.js'), ...args, '--bus', url],
        env,
      ).start();
    };
    const settings = setFlags(set);
    const remote = this.mode === 'local' ? [] : ['--remote', '*'];
    const flags = [
      '--name',
      RUN_NAME,
      '--json',
      '--record',
      join(this.folder, 'trace.mcap'),
      ...settings,
      ...remote,
    ];
    this.controller = aif('controller', undefined, ['run', WORKFLOW, ...flags]);
    if (this.mode === 'local') return;
    for (const aim of AIMS) this.agents.set(aim, aif(aim, aim, ['worker', RUN_NAME, aim]));
  }

  /** Prepares a process that has an empty working folder of its own, and is killed when the round ends. */
  createProcess(name: string, command: string[], env: NodeJS.ProcessEnv = {}): RestartableProcess {
    const cwd = mkdtempSync(join(this.folder, 'cwd-'));
    const child = new RestartableProcess(name, command, {
      cwd,
      env: { PATH: process.env['PATH'], AIF_ENV: MARK_VARIABLE, [MARK_VARIABLE]: this.mark, ...env },
    });
    this.created.push(child);
    return child;
  }

  /** Reads an AIM's event log, and returns the numbers of each complete line for this event. */
  loggedEvents(aim: string, event: string): number[][] {
    const file = join(this.folder, 'events', aim);
    const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
    return lines
      .filter((line) => line.startsWith(`${event} `))
      .map((line) => line.split(' ').slice(1).map(Number));
  }

  maxLogged(aim: string, event: string): number {
    return this.loggedEvents(aim, event).reduce((max, [n]) => Math.max(max, n!), 0);
  }

  async close(): Promise<void> {
    for (const child of this.created) child.signal('SIGKILL');
    for (const pid of this.processes) signalIfAlive(pid, 'SIGKILL');
    await until('the round is cleared away', () => this.processes.length === 0);
    this.disk.close();
    rmSync(this.folder, { recursive: true, force: true });
  }

  async startBrokers(users: Parameters<typeof brokerConfig>[0]['users']): Promise<string> {
    const executable = requireNatsServer();
    const nodes = await Promise.all(
      Array.from({ length: this.mode === 'cluster' ? 3 : 1 }, async () => ({
        port: await freePort(),
        route: await freePort(),
      })),
    );
    const routes = JSON.stringify(nodes.map(({ route }) => `nats://127.0.0.1:${route}`));
    nodes.forEach(({ port, route }, at) => {
      // A cluster's stores lie outside the small disk, which only the other modes fill.
      const store = users && join(nodes.length > 1 ? this.folder : this.disk.path, `store-${at}`);
      const cluster = `server_name: node${at}\ncluster { name: chaos, listen: "127.0.0.1:${route}", routes: ${routes} }\n`;
      const file = join(this.folder, `nats-${at}.conf`);
      writeFileSync(
        file,
        brokerConfig({ listen: `127.0.0.1:${port}`, store, users }) + (nodes.length > 1 ? cluster : ''),
      );
      this.brokers.push(this.createProcess(`broker ${at}`, [executable, '--config', file]).start());
    });
    await until('the broker starts', () =>
      this.brokers.every(({ stderr }) => stderr.includes('Server is ready')),
    );
    return nodes.map(({ port }) => `nats://127.0.0.1:${port}`).join();
  }
}
