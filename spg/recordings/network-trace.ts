import { InputError, type Resource } from '../../aif/sdk/index.js';
import type { NetworkTrace } from '../../netcode/link-model.js';
import { isCsvFile, readCsv } from './csv/read-csv.js';
import { NameIndex, sortForSeeding } from './rows/name-index.js';

const COLUMNS = ['trace', 'send_ms', 'rtt_ms'];

interface TraceSamples {
  path: string;
  name: string;
  samples: { sendMs: number; rttMs: number }[];
}

async function readFile(source: Resource, path: string): Promise<TraceSamples[]> {
  const traces = new NameIndex<TraceSamples>();
  await readCsv(source.describe(path), [await source.read(path)], { required: COLUMNS }, (row) => {
    const trace = row.column('trace');
    const send = row.column('send_ms');
    const rtt = row.column('rtt_ms');
    return () => {
      const rttMs = row.number(rtt);
      if (rttMs < 0) row.fail(rtt, `a round trip cannot be ${rttMs}. Leave the cell empty for a lost packet`);
      const traceName = row.cell(trace).trim();
      if (/^(grand )?total:?$/i.test(traceName))
        row.fail(trace, 'a row of totals is not a sample. Remove it');
      const { samples } =
        traces.get(traceName) ?? traces.add(traceName, row, trace, (name) => ({ path, name, samples: [] }));
      samples.push({ sendMs: row.requiredNumber(send), rttMs });
    };
  });
  return traces.sorted();
}

/** Reads a CSV file with `trace,send_ms,rtt_ms`, or a folder of them. The traces come sorted by name. */
export async function readNetworkTraces(source: Resource): Promise<NetworkTrace[]> {
  const files: TraceSamples[][] = [];
  for (const { path } of source.files.filter((file) => !source.isFolder || isCsvFile(file.path)))
    files.push(await readFile(source, path));
  const traces = sortForSeeding(files.flat(), ({ path, name }) => [path, name]);
  if (traces.length === 0)
    throw new InputError(`${source.name}: holds no samples. Give rows of trace,send_ms,rtt_ms.`);
  return traces.map(({ path, name, samples }) => {
    const sorted = samples.sort((a, b) => a.sendMs - b.sendMs);
    const sendMs = Float64Array.from(sorted, (sample) => sample.sendMs);
    return { name: `${path}/${name}`, sendMs, rttMs: Float64Array.from(sorted, (sample) => sample.rttMs) };
  });
}
