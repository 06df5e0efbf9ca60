import { InputError, type Resource } from '../../aif/sdk/index.js';
import type { NetworkTrace } from '../../netcode/link-model.js';
import { isCsvFile, readCsv } from './csv.js';

/** Reads a CSV file with `trace,send_ms,rtt_ms`, or a folder of them. The traces come sorted by name. */
export async function readNetworkTraces(source: Resource): Promise<NetworkTrace[]> {
  const samples = new Map<string, { sendMs: number; rttMs: number }[]>();
  for (const { path } of source.files.filter((file) => !source.isFolder || isCsvFile(file.path))) {
    readCsv(
      source.describe(path),
      await source.read(path),
      { required: ['trace', 'send_ms', 'rtt_ms'] },
      (row) => {
        const rttMs = row.number('rtt_ms') ?? NaN;
        if (rttMs < 0)
          row.fail('rtt_ms', `a round trip cannot be ${rttMs}. Leave the cell empty for a lost packet`);
        const name = `${path}/${row.text('trace')}`;
        if (!samples.has(name)) samples.set(name, []);
        samples.get(name)!.push({ sendMs: row.requiredNumber('send_ms'), rttMs });
      },
    );
  }
  if (samples.size === 0)
    throw new InputError(`${source.name}: holds no samples. Give rows of trace,send_ms,rtt_ms.`);
  return [...samples.keys()].sort().map((name) => {
    const sorted = samples.get(name)!.sort((a, b) => a.sendMs - b.sendMs);
    const sendMs = Float64Array.from(sorted, (sample) => sample.sendMs);
    return { name, sendMs, rttMs: Float64Array.from(sorted, (sample) => sample.rttMs) };
  });
}
