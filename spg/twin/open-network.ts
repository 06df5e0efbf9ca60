import { type Aim, InputError, suggest } from '../../aif/sdk/index.js';
import type { Layout } from '../game/layout.generated.js';
import type { BackendChoice } from '../learning/backend.js';
import { type Manifest, MODEL_NAMES, type ModelName, openTwinModel } from '../learning/twin-model.js';
import type { GameParams } from '../open-game.js';

export interface TwinParams extends GameParams {
  /** The AI AIMs that run their classic method even with a model, separated by commas. */
  classic: string;
  backend: BackendChoice;
}

/** Runs a batch of rows through a trained network. */
export type Network = (features: Float32Array, rows: number) => Float32Array;

export interface OpenNetwork {
  run: Network;
  manifest: Manifest;
  /** Frees its tensors. */
  close(): void;
}

function classicNames(list: string): string[] {
  const names = list
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const unknown = names.find((name) => !MODEL_NAMES.includes(name as ModelName));
  if (unknown === undefined) return names;
  throw new InputError(`classic: there is no AI AIM "${unknown}". ${suggest(unknown, MODEL_NAMES)}`);
}

/** An AI AIM's network from the model that Access serves, or undefined if it is to run its classic method. */
export async function openNetwork(
  aim: Pick<Aim<{ params: TwinParams }>, 'params' | 'access' | 'log'>,
  layout: Layout,
  name: ModelName,
): Promise<OpenNetwork | undefined> {
  const folder = aim.access.open('model');
  if (classicNames(aim.params.classic).includes(name) || !folder) return undefined;
  const { stored, manifest } = await openTwinModel(folder, layout);
  if (!manifest.models[name]) return undefined;
  // Loaded only now, since TensorFlow.js costs a process time and memory.
  const { selectBackend } = await import('../learning/backend.js');
  const { loadNetwork } = await import('../learning/network.js');
  const { runnerOf } = await import('../learning/run-network.js');
  const backend = await selectBackend(aim.params.backend);
  const network = await loadNetwork(stored, name);
  aim.log.debug(`running ${name} of model ${stored.hash} on ${backend.name}`);
  const run = runnerOf(network);
  // The first run compiles the kernels, and would otherwise make the first tick late.
  run(new Float32Array(network.inputs[0]!.shape[1]!), 1);
  return { run, manifest, close: () => void network.dispose() };
}
