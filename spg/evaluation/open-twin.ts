import { openResource } from '../../aif/sdk/tools.js';
import type { Layout } from '../game/layout.generated.js';
import { openLayout, openRecording } from '../recordings/open-recording.js';
import type { Recording } from '../recordings/recording.js';
import type { BackendChoice } from '../twin/layers/backend.js';
import { NoAnswer, type SwapOptions, SwappedTwin } from '../twin/swapped-twin.js';
import { InlineTwin, type Predict } from '../twin/twin.js';
import { type Ahead, aheadsInTicks } from './gap-lengths.js';

export interface TwinOptions extends SwapOptions {
  /** A recording's folder. */
  recording: string;
  /** A model folder. */
  model: string;
  /** The gap lengths, in ticks or as times such as "200ms". */
  ahead?: readonly Ahead[];
  backend?: BackendChoice;
  /** Aborts the work, which then throws the signal's reason. */
  signal?: AbortSignal;
  onWarning?: (message: string) => void;
}

/** A recording, and a twin that fits it. */
export interface OpenTwin {
  recording: Recording;
  twin: InlineTwin;
  /** Predicts with the AIMs of `swap` in place of the model's own. It throws `NoAnswer` if one of them has failed. */
  swapped?: Predict;
  close(): Promise<void>;
}

/** Reading a recording may take minutes, so everything else is checked first. `checkLayout` throws if the game is unfit. */
export async function openTwin(
  options: TwinOptions,
  checkLayout: (layout: Layout) => unknown,
): Promise<OpenTwin> {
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
    checkLayout(layout);
    // An AIM that fails to start is reported as one that fails later is, at the first prediction.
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

/** Returns a warning if a gap is longer than any that the model was trained on. */
export function extrapolationWarning({ format }: InlineTwin, aheads: number[]): string | undefined {
  const longest = format.timing.horizons.at(-1)!;
  if (aheads.every((ahead) => ahead <= longest)) return undefined;
  return `The model was trained and calibrated on gaps of up to ${longest} ticks, and extrapolates beyond them.`;
}
