// Runs the sidecar's part of the speed benchmark on a recording of your own, or single trials with other settings.
// npm run bench:sidecar -- RECORDING --model DIR
//   [--matches 16,64 [--seconds 15] [--connections N] [--prefetch] [--replicas N] [--fault SIGNAL]]
import { parseArgs } from 'node:util';
import { runSidecarTrial } from './speed/sidecar-trial.js';
import { measureSidecar, sidecarText } from './speed/sidecar.js';

const WARM_UP_SECONDS = 8;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: 'string' },
    matches: { type: 'string' },
    seconds: { type: 'string', default: '15' },
    replicas: { type: 'string', default: '1' },
    connections: { type: 'string' },
    prefetch: { type: 'boolean' },
    fault: { type: 'string' },
  },
});
const [recording] = positionals;
const { model, prefetch } = values;
if (!recording || !model) throw new Error('Give a recording or a trace, and --model.');

if (values.matches === undefined)
  process.stdout.write(sidecarText(await measureSidecar({ model, recording }), recording));
for (const matches of values.matches?.split(',') ?? []) {
  const trial = await runSidecarTrial({
    model,
    recording,
    prefetch,
    matches: Number(matches),
    connections: values.connections === undefined ? undefined : Number(values.connections),
    warmUpSeconds: WARM_UP_SECONDS,
    seconds: Number(values.seconds),
    replicas: Number(values.replicas),
    fault: values.fault as NodeJS.Signals | undefined,
  });
  process.stdout.write(`${JSON.stringify(trial)}\n`);
}
