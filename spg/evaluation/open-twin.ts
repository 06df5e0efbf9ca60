import { openResource } from '../../aif/sdk/tools.js';
import type { Forecaster } from '../forecast/forecast.js';
import { openForecaster } from '../forecast/open-forecaster.js';
import type { Layout } from '../game/layout.generated.js';
import type { BackendChoice } from '../learning/backend.js';
import type { Recording } from '../recordings/match.js';
import { openLayout, openRecording } from '../recordings/open-recording.js';
import { type Ahead, aheadsInTicks } from './aheads.js';

export interface TwinOptions {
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
  forecaster: Forecaster;
  close(): Promise<void>;
}

/** Reading a recording may take minutes, so all else is checked first. `check` throws if the game will not do. */
export async function openTwin(options: TwinOptions, check: (layout: Layout) => unknown): Promise<OpenTwin> {
  const { ahead, backend = 'auto', signal, onWarning } = options;
  const layout = await openLayout(options.recording);
  if (ahead) aheadsInTicks(ahead, layout.tickRate);
  const forecaster = await openForecaster(await openResource(options.model), { layout, backend });
  try {
    check(layout);
    const recording = await openRecording(options.recording, { signal, onWarning });
    const close = (): Promise<void> => {
      forecaster.close();
      return recording.close();
    };
    return { recording, forecaster, close };
  } catch (error) {
    forecaster.close();
    throw error;
  }
}

/** A caution, if a gap is longer than any that the model was trained on. */
export function beyondTraining({ aheads: trained }: Forecaster, aheads: number[]): string | undefined {
  const longest = trained.at(-1) ?? Infinity;
  if (aheads.every((ahead) => ahead <= longest)) return undefined;
  return `The model was trained and calibrated on gaps of up to ${longest} ticks, and extrapolates beyond them.`;
}
