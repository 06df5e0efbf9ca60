import { openResource } from '../../aif/sdk/tools.js';
import type { Layout } from '../game/layout.generated.js';
import { openLayout, openRecording } from '../recordings/open-recording.js';
import type { Recording } from '../recordings/recording.js';
import type { BackendChoice } from '../twin/network/backend.js';
import { NoAnswer, type SwapOptions, SwappedTwin } from '../twin/swapped-twin.js';
import { InlineTwin, type Predict } from '../twin/twin.js';
import { type Ahead, aheadsInTicks } from './gap-lengths.js';

export interface TwinOptions extends SwapOptions {
  /** A recording's folder. */
  recording: string;
  /** A model folder. */
  model: string;
  ahead?: readonly Ahead[];
  backend?: BackendChoice;
  /** Ends the work, which then throws the signal's reason. */
  signal?: AbortSignal;
  onWarning?: (message: string) => void;
}

/** A recording, and a twin that fits it. */
export interface OpenTwin {
  recording: Recording;
  twin: InlineTwin;
  /** The twin with the AIMs of `swap` in it. It throws `NoAnswer` if one of them has failed. */
  swapped?: Predict;
  close(): Promise<void>;
}

/** Reading a recording may take minutes, so all else is checked first. `check` throws if the game will not do. */
export async function openTwin(options: TwinOptions, check: (layout: Layout) => unknown): Promise<OpenTwin> {
  const { ahead, backend = 'auto', signal, onWarning } = options;
  const layout = await openLayout(options.recording);
  if (ahead) aheadsInTicks(ahead, layout.tickRate);
  const twin = await InlineTwin.open(await openResource(options.model), layout, backend);
  let swapped: Pick<SwappedTwin, 'predict' | 'close'> | undefined;
  let recording: Recording | undefined;
  const close = async (): Promise<void> => {
    twin.close();
    await Promise.all([swapped?.close(), recording?.close()]);
  };
  try {
    check(layout);
    swapped = await SwappedTwin.start(options).catch((error: unknown) => {
      if (!(error instanceof NoAnswer)) throw error;
      return { predict: () => Promise.reject(error), close: () => Promise.resolve() };
    });
    recording = await openRecording(options.recording, { signal, onWarning });
    return { recording, twin, swapped: swapped?.predict, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** A caution, if a gap is longer than any that the model was trained on. */
export function extrapolationWarning({ format }: InlineTwin, aheads: number[]): string | undefined {
  const longest = format.timing.horizons.at(-1)!;
  if (aheads.every((ahead) => ahead <= longest)) return undefined;
  return `The model was trained and calibrated on gaps of up to ${longest} ticks, and extrapolates beyond them.`;
}
