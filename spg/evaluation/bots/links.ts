import { InputError, type Resource, suggest } from '../../../aif/sdk/index.js';
import { LINK_PRESETS, type LinkModel, presetLink, traceLink } from '../../../netcode/link-model.js';
import { createRandom } from '../../../netcode/random.js';
import { readNetworkTraces } from '../../recordings/network-trace.js';

/** All that a link remembers from one packet to the next. */
export interface LinkState {
  draws: number;
  isDown: boolean;
}

/** Makes a player's link, which goes on from `state` and keeps it up to date. */
export type LinkMaker = (player: number, state: LinkState) => LinkModel;

/** The players' links: a preset by name, or a trace and a starting point that the seed picks from a file. */
export async function openLinks(network: Resource | string, seed: number): Promise<LinkMaker> {
  const streamOf = (player: number): number => -2 - player;
  if (typeof network !== 'string') {
    const traces = await readNetworkTraces(network);
    return (player) => {
      const random = createRandom(seed, streamOf(player));
      return traceLink(traces[Math.floor(random() * traces.length)]!, random());
    };
  }
  if (!Object.hasOwn(LINK_PRESETS, network)) {
    throw new InputError(
      `there is no link preset "${network}". ${suggest(network, Object.keys(LINK_PRESETS))}`,
    );
  }
  const preset = LINK_PRESETS[network as keyof typeof LINK_PRESETS];
  return (player, state) => presetLink(preset, createRandom(seed, streamOf(player), state), state);
}
