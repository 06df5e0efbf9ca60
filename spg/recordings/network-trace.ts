import { InputError, type Resource } from '../../aif/sdk/index.js';
import type { NetworkTrace } from '../../netcode/link-model.js';
import { isCsvFile, readCsv } from './csv.js';
import { Groups } from './groups.js';

/** Reads a CSV file with `trace,send_ms,rtt_ms`, or a folder of them. The traces come sorted by name. */
export async function readNetworkTraces(source: Resource): Promise<NetworkTrace[]> {
  const groups = new Groups<{ sendMs: number; rttMs: number }>();
  for (const { path } of source.files.filter((file) => !source.isFolder || isCsvFile(file.path))) {
    readCsv(
      source.describe(path),
      await source.read(path),
      { required: ['trace', 'send_ms', 'rtt_ms'] },
      (row) => {
        const rttMs = row.number('rtt_ms') ?? NaN;
        if (rttMs < 0)
          row.fail('rtt_ms', `a round trip cannot be ${rttMs}. Leave the cell empty for a lost packet`);
        const name = row.text('trace');
        if (/^(grand )?total:?$/i.test(name)) row.fail('trace', 'a row of totals is not a sample. Remove it');
        groups.itemsOf([path, name], row, 'trace').push({ sendMs: row.requiredNumber('send_ms'), rttMs });
      },
    );
  }
  const traces = groups.sorted();
  if (traces.length === 0)
    throw new InputError(`${source.name}: holds no samples. Give rows of trace,send_ms,rtt_ms.`);
  return traces.map(({ names, items }) => {
    const sorted = items.sort((a, b) => a.sendMs - b.sendMs);
    const sendMs = Float64Array.from(sorted, (sample) => sample.sendMs);
    return { name: names.join('/'), sendMs, rttMs: Float64Array.from(sorted, (sample) => sample.rttMs) };
  });
}
