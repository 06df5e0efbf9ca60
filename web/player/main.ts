import type { MatchInfo } from '../../spg/server/packets/server-packets.js';
import { byId } from '../common/dom.js';
import { showStatus } from './panel.js';

/** A tab asks once, so that a reload goes straight back to the match. */
async function askName(): Promise<string> {
  const known = sessionStorage.getItem('name');
  if (known !== null) return known;
  const form = byId('join');
  const field = byId<HTMLInputElement>('name');
  form.hidden = false;
  field.focus();
  await new Promise((resolve) => (form.onsubmit = (event) => resolve(event.preventDefault())));
  field.blur();
  form.hidden = true;
  sessionStorage.setItem('name', field.value);
  return field.value;
}

/** The token is in the URL's fragment, which a browser never sends. It escapes only four printable characters there. */
function readToken(): string | undefined {
  const token = /^#token=(.+)/.exec(location.hash)?.[1];
  return token?.replace(/%(22|3C|3E|60)/g, (escape) => decodeURIComponent(escape));
}

async function main(): Promise<void> {
  const token = readToken();
  const matchInfo = (await (await fetch('/match.json')).json()) as MatchInfo;
  if (matchInfo.setting === 'offline')
    return (await import('./offline.js')).playOffline(matchInfo, await askName());
  if (!token)
    throw new Error('This link has no token. Open the whole of the one that was printed, with its #token=…');
  // Each setting loads only its own modules, so that a Thin Client gets none of the game's code.
  const loaders = {
    online: async () => (await import('./online.js')).playOnline,
    cloud: async () => (await import('./thin.js')).playThin,
    lockstep: async () => (await import('./lockstep.js')).playLockstep,
  };
  const play = await loaders[matchInfo.setting]();
  await play(token, await askName());
}

addEventListener('hashchange', () => location.reload());
main().catch((error: unknown) =>
  showStatus(error instanceof Error ? error.message : String(error), { isFinal: true }),
);
