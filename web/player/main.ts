import type { MatchInfo } from '../../spg/server/packets/server-packets.js';
import { byId } from '../common/dom.js';
import { showStatus } from './panel.js';

/** A tab asks once, so that a reload goes straight back to the match. */
async function askName(): Promise<string> {
  const known = sessionStorage.getItem('name');
  if (known !== null) return known;
  const [form, field] = [byId('join'), byId<HTMLInputElement>('name')];
  form.hidden = false;
  field.focus();
  await new Promise((resolve) => (form.onsubmit = (event) => resolve(event.preventDefault())));
  field.blur();
  form.hidden = true;
  sessionStorage.setItem('name', field.value);
  return field.value;
}

async function main(): Promise<void> {
  // It is after the "#", which a browser sends to nobody. There, a browser escapes only four printable characters.
  const token = /^#token=(.+)/
    .exec(location.hash)?.[1]
    ?.replace(/%(22|3C|3E|60)/g, (escape) => decodeURIComponent(escape));
  const matchInfo = (await (await fetch('/match.json')).json()) as MatchInfo;
  if (matchInfo.setting === 'offline')
    return (await import('./offline.js')).playOffline(matchInfo, await askName());
  if (!token)
    throw new Error('This link has no token. Open the whole of the one that was printed, with its #token=…');
  const players = {
    online: async () => (await import('./online.js')).playOnline,
    cloud: async () => (await import('./thin.js')).playThin,
    lockstep: async () => (await import('./lockstep.js')).playLockstep,
  };
  await (
    await players[matchInfo.setting]()
  )(token, await askName());
}

addEventListener('hashchange', () => location.reload());
main().catch((error: unknown) => showStatus(error instanceof Error ? error.message : String(error), true));
