import { InputError, suggest } from '../../../aif/sdk/index.js';
import { formatTable, printable } from '../../../aif/sdk/tools.js';
import type { ControllerEntry } from './table.js';

const MAX_CHOICES = 20;

function folded(text: string): string {
  return text.normalize().toLowerCase().replace(/\s+/g, '');
}

function platformKey(text: string): string {
  return folded(text).replace(/^(mac|macos|osx)$/, 'macosx');
}

/** The mappings for a platform, and the controllers that are for any. */
export function onPlatform(rows: ControllerEntry[], platform: string | undefined): ControllerEntry[] {
  if (platform === undefined) return rows;
  const known = [...new Set(rows.flatMap(({ sdl }) => sdl?.platform ?? []))];
  const wanted = known.find((each) => platformKey(each) === platformKey(platform));
  if (wanted === undefined)
    throw new InputError(
      printable(`--platform: no mapping is for "${platform}". ${suggest(platform, known)}`),
    );
  return rows.filter(({ sdl }) => (sdl?.platform ?? wanted) === wanted);
}

/** Those with each of the words in their name, or as their id or the start of their GUID. */
export function withWords(rows: ControllerEntry[], text: string): ControllerEntry[] {
  const words = text.split(/\s+/).map(folded);
  return rows.filter(({ controller, sdl }) => {
    const name = folded(controller.name);
    return words.every(
      (word) =>
        name.includes(word) ||
        word === String(controller.controllerID) ||
        (word.length >= 6 && sdl?.guid.startsWith(word)),
    );
  });
}

export function formatControllers(rows: ControllerEntry[]): string {
  const headings = ['>ID', 'NAME', '>INPUTS', ...(rows.some(({ sdl }) => sdl) ? ['PLATFORM', 'GUID'] : [])];
  const cells = rows.map(({ controller: { controllerID, name, inputs }, sdl }) =>
    [controllerID, name, inputs.length, sdl?.platform ?? '', sdl?.guid ?? ''].slice(0, headings.length),
  );
  return formatTable(headings, cells);
}

function choice(heading: string, rows: ControllerEntry[]): InputError {
  const more = rows.length - MAX_CHOICES;
  const rest = more > 0 ? `... and ${more} more, which "aif controllers list" shows.` : '';
  return new InputError(
    `${printable(heading)}\n${formatControllers(rows.slice(0, MAX_CHOICES))}${rest}`.trimEnd(),
  );
}

/** The one controller that an id, a name, a GUID or words of a name mean. */
export function findController(rows: ControllerEntry[], given: string, folder: string): ControllerEntry {
  const key = folded(given);
  const named = rows.filter(({ controller }) => folded(controller.name) === key);
  const isNumber = /^\d+$/.test(key);
  const found = [
    rows.filter(({ controller }) => isNumber && controller.controllerID === Number(key)),
    rows.filter(({ sdl }) => sdl?.guid === key),
    // SDL's table has pads with names as plain as the built-in ones.
    named.filter(({ sdl }) => !sdl),
    named,
    isNumber || key === '' ? [] : withWords(rows, given),
  ].find(({ length }) => length > 0);
  if (found?.length === 1) return found[0]!;
  if (found)
    throw choice(`${folder}: "${given}" fits ${found.length} controllers. Give the id of one:`, found);
  const remedy = isNumber
    ? '"aif controllers list" shows the ids.'
    : suggest(given, new Set(rows.map(({ controller }) => controller.name)));
  throw new InputError(printable(`${folder}: has no controller "${given}". ${remedy}`));
}
