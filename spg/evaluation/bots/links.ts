import { InputError, type Resource, suggest } from '../../../aif/sdk/index.js';
import { LINK_PRESETS, type LinkModel, presetLink, traceLink } from '../../../netcode/link-model.js';
import { createRandom } from '../../../netcode/random.js';
import { readNetworkTraces } from '../../recordings/network-trace.js';

/** All that a link remembers from one packet to the next. Snapshots store these keys. */
export interface LinkState {
  /** How many random numbers the link has drawn. */
  draws: number;
  isDown: boolean;
}

/** Makes a player's link, which continues from `state` and keeps it up to date. */
export type LinkMaker = (player: number, state: LinkState) => LinkModel;

/** `network` is a preset's name, or a file of traces from which the seed picks each player's trace and starting point. */
export async function openLinks(network: Resource | string, seed: number): Promise<LinkMaker> {
  // Each link has a random stream of its own. They count down from -2, since -1 shuffles the clips of a recording.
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
