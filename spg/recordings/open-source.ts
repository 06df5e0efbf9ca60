import { isRecordingPath, openRecording } from './open-recording.js';
import type { Recording } from './recording.js';
import { readTraceAsRecording } from './traces/read-trace.js';

/** Opens a source of training data, which is either a recording's folder or the trace of a match. */
export function openSource(
  path: string,
  options: { signal?: AbortSignal; onWarning: (message: string) => void },
): Promise<Recording> {
  return isRecordingPath(path) ? openRecording(path, options) : readTraceAsRecording(path, options.onWarning);
}
