// The speed benchmark: measures the runtime against its peers, and writes the tables into docs/results.md. Run it on an
// otherwise idle machine. It exits with 0 whether a target is met or missed.
import { Command } from 'commander';
import { messageOf } from '../aif/platform/errors.js';
import { type CapacitySize, measureCapacity } from './speed/capacity.js';
import { measureClientBytes } from './speed/client-bytes.js';
import { BenchEnvironment } from './speed/environment.js';
import { measureMessaging, type MessagingSize } from './speed/messaging.js';
import { benchText, soakText, targetsTable } from './speed/page.js';
import { buildRelease } from './speed/release.js';
import { buildReport } from './speed/report.js';
import { measureSidecar, sidecarText } from './speed/sidecar.js';
import { measureSoak, type SoakSize } from './speed/soak.js';
import { measureTicks, type TicksSize } from './speed/ticks.js';
import { prepareWorkload } from './speed/workload.js';
import { writeResults } from './tables.js';

const MESSAGING: MessagingSize = {
  players: 256,
  burst: 10_000,
  roundMs: 150,
  // V8 takes about 3,000 laps to optimize code that runs once for each message, both for us and for the peers.
  warmUps: 50,
  rounds: 20,
  serializers: ['JSON', 'MsgPack', 'Notepack', 'CBOR'],
  trialRounds: 3,
};
const TICKS: TicksSize = {
  players: 256,
  few: 100,
  many: 1000,
  roundTicks: 30,
  // A tick takes some 600 ticks to reach its steady speed.
  warmUps: 20,
  rounds: 20,
  growthRounds: 8,
};
const CAPACITY: CapacitySize = {
  ladder: [16, 32, 64, 128, 192, 256, 384, 512, 768, 1000],
  first: { processes: 256, oneWorker: 1000, split: 1000 },
  few: 64,
  ticks: 1800,
};
const SOAK: SoakSize = { players: 8, minutes: 20, warmUpMinutes: 4 };

const { json, soak } = new Command('npm run bench --')
  .option('--json', 'print the figures as one JSON document')
  .option('--soak', 'measure only the growth of memory, over twenty minutes')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts<{ json?: true; soak?: true }>();

async function measure(environment: BenchEnvironment): Promise<{ figures: object; text: string }> {
  const { trace, ...workload } = await prepareWorkload(environment.folder);
  if (soak) {
    const figures = await measureSoak(workload, SOAK);
    await writeResults('soak', soakText(figures));
    return { figures: { version: 1, soak: figures }, text: soakText(figures) };
  }
  const figures = buildReport({
    messaging: await measureMessaging(environment, MESSAGING),
    ticks: await measureTicks(environment, workload, TICKS, await buildRelease()),
    capacity: await measureCapacity(workload, CAPACITY),
    sidecar: await measureSidecar({ model: workload.model, recording: trace }),
    clientBytes: measureClientBytes(),
  });
  await writeResults('bench', benchText(figures));
  await writeResults('sidecar', sidecarText(figures.sidecar, "bots' play in the arena"));
  return { figures, text: targetsTable(figures) };
}

const environment = new BenchEnvironment();
try {
  await environment.open();
  const { figures, text } = await measure(environment);
  process.stdout.write(
    json ? `${JSON.stringify(figures, undefined, 2)}\n` : `${text}\nThe details are in docs/results.md.\n`,
  );
} catch (error) {
  process.stderr.write(`${messageOf(error)}\n`);
  process.exitCode = 1;
} finally {
  await environment.close();
}
