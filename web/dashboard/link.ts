import type { Answer, Update } from '../../aif/tools/dashboard/protocol.js';

const RETRY_MS = 2000;
/** Updates come each second, or every two if a worker is frozen. */
const SILENCE_MS = 6000;

/** The server's own words for why it would not. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** Takes the token out of the address bar, and keeps it for a reload of this tab. */
function takeToken(): string {
  const given = new URLSearchParams(location.hash.slice(1)).get('token')?.replace(/[^\w-]/g, '');
  try {
    if (given) sessionStorage.setItem('token', given);
    history.replaceState(null, '', location.pathname);
    return sessionStorage.getItem('token') ?? '';
  } catch {
    // The browser allows no storage.
    return given ?? '';
  }
}

const token = takeToken();

async function request(call: string, init: RequestInit): Promise<Response> {
  const response = await fetch(`/api/${call}`, { ...init, headers: { Authorization: `Bearer ${token}` } });
  if (response.ok) return response;
  throw new Refusal(((await response.json()) as Answer).message, response.status);
}

/** With a body it is an action. */
export async function ask<Result = Answer>(call: string, body?: object): Promise<Result> {
  const response = await request(call, body ? { method: 'POST', body: JSON.stringify(body) } : {});
  return (await response.json()) as Result;
}

export function reasonFor(error: unknown): string {
  return error instanceof Refusal ? error.message : 'The run did not answer.';
}

async function* updates(): AsyncGenerator<Update> {
  const silence = new AbortController();
  const wait = (): number => setTimeout(() => silence.abort(), SILENCE_MS);
  let timer = wait();
  try {
    const { body } = await request('live', { signal: silence.signal });
    const reader = body!.pipeThrough(new TextDecoderStream()).getReader();
    let rest = '';
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      clearTimeout(timer);
      timer = wait();
      const lines = (rest + chunk.value).split('\n');
      rest = lines.pop()!;
      for (const line of lines) yield JSON.parse(line) as Update;
    }
  } finally {
    clearTimeout(timer);
    silence.abort();
  }
}

/** Follows the run until it ends or refuses the token. After any other break it tries again. */
export async function follow(
  onUpdate: (update: Update) => void,
  onBreak: (refusal: Refusal | undefined) => void,
): Promise<void> {
  for (;;) {
    let refusal: Refusal | undefined;
    try {
      for await (const update of updates()) {
        onUpdate(update);
        if (update.ending) return;
      }
    } catch (error) {
      if (error instanceof Refusal) refusal = error;
    }
    onBreak(refusal);
    if (refusal?.status === 401) return;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
