// Writes the descriptors of the speed benchmark's workflows into a scratch folder.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../aif/platform/paths.js';
import { HOPS } from './round-timer.js';

/** The queue depth of the input that receives the small messages. */
export const FLOOD_DEPTH = 4096;
const SMALL = '{uint32 player; int32 tick; float32 x; float32 y}';
const RING = '{float64 forMs; SPG-Frame frame}';

const identifier = (AIM: string): object => ({ ImplementerID: 'aif', Specification: { AIM, Version: '1' } });
const input = (Name: string, RecordType: string): object => ({ Name, Direction: 'Input', RecordType });
const output = (Name: string, RecordType: string): object => ({ Name, Direction: 'Output', RecordType });

/** Parses "AIM.PORT". The AIM's name is empty for a port of the workflow itself. */
function endpoint(text: string): object {
  const [AIMName, PortName] = text.split('.');
  return { AIMName, PortName };
}

function link(from: string, to: string): object {
  return { Output: endpoint(from), Input: endpoint(to), InFlight: 1 };
}

function write(folder: string, name: string, descriptor: object): string {
  const file = join(folder, `${name}.json`);
  writeFileSync(file, JSON.stringify({ ...descriptor, Identifier: identifier(name), ImportTypes: ['spg'] }));
  return file;
}

function writeAim(folder: string, name: string, parameters: string[], Ports: object[]): void {
  write(folder, name, {
    Parameters: parameters.map((Name) => ({ Name, Type: 'integer' })),
    Ports,
    Implementations: [{ BinaryName: packagePath(`dist/bench/speed/aims/${name}.js`) }],
  });
}

/** Four AIMs in a ring. The first also floods the second. */
export function writeRing(folder: string, burst: number): string {
  const inputs = [input('Ring', RING), input('Flood', 'float64'), input('BurstDone', 'boolean')];
  const optional = [...inputs, { ...input('Small', SMALL), Depth: FLOOD_DEPTH }];
  writeAim(
    folder,
    'ring-node',
    ['position', 'burst'],
    [
      ...optional.map((port) => ({ ...port, IsOptional: true })),
      input('In', 'SPG-Frame'),
      output('Out', 'SPG-Frame'),
      output('ToSink', SMALL),
      output('ToSource', 'boolean'),
      output('Round', 'float64[]'),
    ],
  );
  const positions = [...Array(HOPS).keys()];
  return write(folder, 'ring', {
    Ports: [input('Ring', RING), input('Flood', 'float64'), output('Round', 'float64[]')],
    SubAIMs: positions.map((position) => ({
      Name: `S${position}`,
      Identifier: identifier('ring-node'),
      Parameters: { position, burst },
    })),
    Topology: [
      ...positions.map((position) => link(`S${position}.Out`, `S${(position + 1) % HOPS}.In`)),
      link('.Ring', 'S0.Ring'),
      link('.Flood', 'S0.Flood'),
      link('S0.ToSink', 'S1.Small'),
      link('S1.ToSource', 'S0.BurstDone'),
      link('S0.Round', '.Round'),
    ],
  });
}

/** spg-online as it is, with a stopwatch on its ticks. */
export function writeTimedMatch(folder: string, roundTicks: number): string {
  const round = output('Round', 'float64[]');
  writeAim(folder, 'stopwatch', ['roundTicks'], [input('Report', 'SPG-TickReport'), round]);
  const text = readFileSync(packagePath('workflows/spg-online.json'), 'utf8');
  const match = JSON.parse(text) as Record<'Ports' | 'SubAIMs' | 'Topology', object[]>;
  match.Ports.push(round);
  // The stopwatch must be restartable. A worker has the lowest restart limit of its AIMs, and takes no checkpoints
  // if that is 0.
  const stopwatch = { Name: 'Stopwatch', Identifier: identifier('stopwatch'), RestartLimit: 5 };
  match.SubAIMs.push({ ...stopwatch, Parameters: { roundTicks } });
  match.Topology.push(link('GSE.Report', 'Stopwatch.Report'), link('Stopwatch.Round', '.Round'));
  return write(folder, 'timed-match', match);
}
