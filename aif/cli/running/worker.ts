import { once } from 'node:events';
import { Command, Option } from 'commander';
import { type BusFiles, hostsOf, isBusUrl, withoutPassword } from '../../communication/bus/bus-address.js';
import { Subjects } from '../../communication/bus/subjects.js';
import { checkPasswordIn, readExternalAddress } from '../../control/broker/external-broker.js';
import { parseLogLine } from '../../control/logs.js';
import { checkRunName } from '../../control/management/run-name.js';
import { minimalEnvironment } from '../../execution/launchers/environment.js';
import { InputError } from '../../platform/errors.js';
import { escapeControls } from '../escape.js';
import { withInterrupts } from '../interrupts.js';
import { printLog } from '../printing.js';
import { brokerAccessOptions, warnOfPasswordIn } from './bus-options.js';
import { hideArguments } from './hide-arguments.js';

interface Flags extends BusFiles {
  bus?: string;
  env?: string[];
}

async function serve(run: string, workers: string[], flags: Flags, signal: AbortSignal): Promise<void> {
  const { bus: url = '' } = flags;
  // If the user forgot `--bus`, `run` is the URL, and the error must not show its password.
  checkRunName("the run's name", run.replace(/.*@/s, '...@'));
  checkPasswordIn(url);
  if (!isBusUrl(url))
    throw new InputError(
      `--bus: give the URL of the controller's broker, such as nats://broker:4222${url && `, and not "${withoutPassword(url)}"`}.`,
    );
  warnOfPasswordIn(process.argv, url);
  hideArguments();
  const address = await readExternalAddress(url, flags);
  const printStatusLine = (message: string): void =>
    void process.stderr.write(`${escapeControls(message)}\n`);
  const [{ NatsBus }, { Agent }, { findJetStreamProblem }] = await Promise.all([
    import('../../communication/bus/nats-bus.js'),
    import('../../execution/remote/agent.js'),
    import('../../storage/jetstream/jetstream.js'),
  ]);
  const inbox = new Subjects(run).inbox(workers[0]);
  const bus = await NatsBus.connect(address, {
    name: 'aif agent',
    inbox,
    waiting: { signal, onWait: printStatusLine },
  });
  const problem = findJetStreamProblem(bus.connection);
  if (problem) printStatusLine(`warning: ${problem}`);
  const agent = new Agent(bus, {
    run,
    workers,
    address,
    env: minimalEnvironment(flags.env),
    onStatus: printStatusLine,
    onLine: (worker, line) => printLog(parseLogLine(line, worker).record),
  });
  printStatusLine(
    `Offering ${workers.join(', ') || 'any worker'} to the controller of ${run}, through ${hostsOf(address)}.`,
  );
  try {
    const deniedSubject = await Promise.race([
      bus.firstRefusedSubject(),
      signal.aborted || once(signal, 'abort'),
    ]);
    if (typeof deniedSubject === 'string')
      throw new InputError(
        `the broker refuses the subject ${deniedSubject}. Give the credentials of this run and this worker.`,
      );
  } finally {
    await agent.close();
  }
}

export function workerCommand(): Command {
  const command = new Command('worker')
    .summary('run workers on this machine for a controller elsewhere, until Ctrl-C')
    .description(
      'run workers on this machine for a controller elsewhere that was started with "aif run --remote", until Ctrl-C. It gets their code and files through the broker, and may start before or after the controller',
    )
    .argument('<run>', 'the --name that the controller gives the run')
    .argument(
      '[workers...]',
      'the workers to run, each the name of an AIM or of a shared worker (default: any that the controller needs)',
    )
    .addOption(new Option('--bus <url>', "the URL of the controller's broker").env('AIF_BUS_URL'));
  for (const option of brokerAccessOptions()) command.addOption(option);
  return command.action(async (run: string, workers: string[], flags: Flags) => {
    const interrupt = new AbortController();
    await withInterrupts(
      () => interrupt.abort(),
      () =>
        serve(run, [...new Set(workers)], flags, interrupt.signal).catch((error: unknown) => {
          if (!interrupt.signal.aborted) throw error;
        }),
    );
  });
}
