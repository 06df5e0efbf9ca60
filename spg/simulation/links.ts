import { InputError, type Resource, suggest } from '../../aif/sdk/index.js';
import { LINK_PRESETS, type LinkModel, presetLink, traceLink } from '../../netcode/link-model.js';
import { createRandom } from '../../netcode/random.js';
import { readNetworkTraces } from '../recordings/network-trace.js';

/** A link for each player: a preset by name, or a trace and a starting point that the seed picks from a file. */
export async function createLinks(
  network: Resource | string,
  players: number,
  seed: number,
): Promise<LinkModel[]> {
  const randoms = Array.from({ length: players }, (_, player) => createRandom(seed, -2 - player));
  if (typeof network !== 'string') {
    const traces = await readNetworkTraces(network);
    return randoms.map((random) => traceLink(traces[Math.floor(random() * traces.length)]!, random()));
  }
  if (!Object.hasOwn(LINK_PRESETS, network)) {
    throw new InputError(
      `there is no link preset "${network}". ${suggest(network, Object.keys(LINK_PRESETS))}`,
    );
  }
  return randoms.map((random) => presetLink(LINK_PRESETS[network as keyof typeof LINK_PRESETS], random));
}
