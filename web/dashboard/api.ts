// The page's client for the dashboard server's API.
import type { ApiResponse, LiveUpdate } from '../../aif/tools/dashboard/protocol.js';

const RETRY_MS = 2000;
/**
 * After this long without an update the stream counts as lost. Updates come each second, or every two if a worker
 * is frozen.
 */
const SILENCE_MS = 6000;

/** The server refused a request. The message is the server's own. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** Takes the token out of the address bar, and keeps it for a reload of this tab. */
function takeToken(): string {
  const fromUrl = new URLSearchParams(location.hash.slice(1)).get('token')?.replace(/[^\w-]/g, '');
  try {
    if (fromUrl) sessionStorage.setItem('token', fromUrl);
    history.replaceState(null, '', location.pathname);
    return sessionStorage.getItem('token') ?? '';
  } catch {
    // The browser allows no storage.
    return fromUrl ?? '';
  }
}

const token = takeToken();

async function request(call: string, init: RequestInit): Promise<Response> {
  const response = await fetch(`/api/${call}`, { ...init, headers: { Authorization: `Bearer ${token}` } });
  if (response.ok) return response;
  throw new ApiError(((await response.json()) as ApiResponse).message, response.status);
}

/** Sends a POST if there is a body, and otherwise a GET. */
export async function callApi<Result = ApiResponse>(call: string, body?: object): Promise<Result> {
  const response = await request(call, body ? { method: 'POST', body: JSON.stringify(body) } : {});
  return (await response.json()) as Result;
}

export function describeError(error: unknown): string {
  return error instanceof ApiError ? error.message : 'The run did not answer.';
}

/** Reads the server's stream of JSON Lines. */
async function* updates(): AsyncGenerator<LiveUpdate> {
  const silence = new AbortController();
  const startTimeout = (): number => setTimeout(() => silence.abort(), SILENCE_MS);
  let timer = startTimeout();
  try {
    const { body } = await request('live', { signal: silence.signal });
    const reader = body!.pipeThrough(new TextDecoderStream()).getReader();
    let partialLine = '';
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      clearTimeout(timer);
      timer = startTimeout();
      const lines = (partialLine + chunk.value).split('\n');
      partialLine = lines.pop()!;
      for (const line of lines) yield JSON.parse(line) as LiveUpdate;
    }
  } finally {
    clearTimeout(timer);
    silence.abort();
  }
}

/** Follows the run until it ends or refuses the token. After any other disconnection it reconnects. */
export async function followRun(
  onUpdate: (update: LiveUpdate) => void,
  onDisconnect: (apiError: ApiError | undefined) => void,
): Promise<void> {
  for (;;) {
    let apiError: ApiError | undefined;
    try {
      for await (const update of updates()) {
        onUpdate(update);
        if (update.ending) return;
      }
    } catch (error) {
      if (error instanceof ApiError) apiError = error;
    }
    onDisconnect(apiError);
    if (apiError?.status === 401) return;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
