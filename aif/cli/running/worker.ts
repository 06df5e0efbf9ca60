import { once } from 'node:events';
import { Command, Option } from 'commander';
import { type BusFiles, hostsOf, isBusUrl, withoutPassword } from '../../communication/bus/bus-address.js';
import { Subjects } from '../../communication/bus/subjects.js';
import { checkPasswordIn, readExternalAddress } from '../../control/broker/external-broker.js';
import { parseLogLine } from '../../control/logs.js';
import { checkRunName } from '../../control/management/run-name.js';
import { minimalEnvironment } from '../../execution/launchers/environment.js';
import { InputError } from '../../platform/errors.js';
import { withInterrupts } from '../interrupts.js';
import { printLog } from '../printing.js';
import { plainText } from '../table.js';
import { accessOptions, warnOfPasswordIn } from './bus-options.js';
import { hideArguments } from './hide-arguments.js';

interface Flags extends BusFiles {
  bus?: string;
  env?: string[];
}

async function serve(run: string, workers: string[], flags: Flags, signal: AbortSignal): Promise<void> {
  const { bus: url = '' } = flags;
  // It may be a URL that has lost its --bus, password and all.
  checkRunName("the run's name", run.replace(/.*@/s, '...@'));
  checkPasswordIn(url);
  if (!isBusUrl(url))
    throw new InputError(
      `--bus: give the URL of the controller's broker, such as nats://broker:4222${url && `, and not "${withoutPassword(url)}"`}.`,
    );
  warnOfPasswordIn(process.argv, url);
  hideArguments();
  const address = await readExternalAddress(url, flags);
  const say = (message: string): void => void process.stderr.write(`${plainText(message)}\n`);
  const [{ NatsBus }, { Agent }, { findJetStreamProblem: brokerFault }] = await Promise.all([
    import('../../communication/bus/nats-bus.js'),
    import('../../execution/remote/agent.js'),
    import('../../storage/jetstream/jetstream.js'),
  ]);
  const inbox = new Subjects(run).inbox(workers[0]);
  const bus = await NatsBus.connect(address, { name: 'aif agent', inbox, waiting: { signal, onWait: say } });
  const fault = brokerFault(bus.connection);
  if (fault) say(`warning: ${fault}`);
  const agent = new Agent(bus, {
    ...{ run, workers, address, env: minimalEnvironment(flags.env), onStatus: say },
    onLine: (worker, line) => printLog(parseLogLine(line, worker).record),
  });
  say(
    `Offering ${workers.join(', ') || 'any worker'} to the controller of ${run}, through ${hostsOf(address)}.`,
  );
  try {
    const refusal = await Promise.race([bus.firstRefusedSubject(), signal.aborted || once(signal, 'abort')]);
    if (typeof refusal === 'string')
      throw new InputError(
        `the broker refuses the subject ${refusal}. Give the credentials of this run and this worker.`,
      );
  } finally {
    await agent.close();
  }
}

export function workerCommand(): Command {
  const command = new Command('worker')
    .description('run workers on this machine for a controller elsewhere, until Ctrl-C')
    .argument('<run>', 'the --name of the run')
    .argument(
      '[workers...]',
      'an AIM, or the name of a shared worker; any that the controller has, by default',
    )
    .addOption(new Option('--bus <url>', "the broker's URL").env('AIF_BUS_URL'));
  for (const option of accessOptions()) command.addOption(option);
  return command.action(async (run: string, workers: string[], flags: Flags) => {
    const ending = new AbortController();
    await withInterrupts(
      () => ending.abort(),
      () =>
        serve(run, [...new Set(workers)], flags, ending.signal).catch((error: unknown) => {
          if (!ending.signal.aborted) throw error;
        }),
    );
  });
}
