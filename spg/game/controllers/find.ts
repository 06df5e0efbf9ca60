// Searches the table of controllers, for "aif controllers list" and "aif controllers show".
import { InputError, suggest } from '../../../aif/sdk/index.js';
import { formatTable, printable } from '../../../aif/sdk/tools.js';
import type { ControllerEntry } from './table.js';

const MAX_CHOICES = 20;
const MIN_GUID_PREFIX = 6;

function normalise(text: string): string {
  return text.normalize().toLowerCase().replace(/\s+/g, '');
}

function platformKey(text: string): string {
  return normalise(text).replace(/^(mac|macos|osx)$/, 'macosx');
}

/** Keeps the mappings for one platform, and the controllers that are not tied to any. */
export function onPlatform(entries: ControllerEntry[], platform: string | undefined): ControllerEntry[] {
  if (platform === undefined) return entries;
  const known = [...new Set(entries.flatMap(({ sdl }) => sdl?.platform ?? []))];
  const selected = known.find((each) => platformKey(each) === platformKey(platform));
  if (selected === undefined)
    throw new InputError(
      printable(`--platform: no mapping is for "${platform}". ${suggest(platform, known)}`),
    );
  return entries.filter(({ sdl }) => (sdl?.platform ?? selected) === selected);
}

/** Keeps the controllers that match every word, as part of their name, as their id or as the start of their GUID. */
export function withWords(entries: ControllerEntry[], text: string): ControllerEntry[] {
  const words = text.split(/\s+/).map(normalise);
  return entries.filter(({ controller, sdl }) => {
    const name = normalise(controller.name);
    return words.every(
      (word) =>
        name.includes(word) ||
        word === String(controller.controllerID) ||
        (word.length >= MIN_GUID_PREFIX && sdl?.guid.startsWith(word)),
    );
  });
}

export function formatControllers(entries: ControllerEntry[]): string {
  const headings = [
    '>ID',
    'NAME',
    '>INPUTS',
    ...(entries.some(({ sdl }) => sdl) ? ['PLATFORM', 'GUID'] : []),
  ];
  const cells = entries.map(({ controller: { controllerID, name, inputs }, sdl }) =>
    [controllerID, name, inputs.length, sdl?.platform ?? '', sdl?.guid ?? ''].slice(0, headings.length),
  );
  return formatTable(headings, cells);
}

function ambiguityError(heading: string, entries: ControllerEntry[]): InputError {
  const more = entries.length - MAX_CHOICES;
  const rest = more > 0 ? `... and ${more} more, which "aif controllers list" shows.` : '';
  return new InputError(
    `${printable(heading)}\n${formatControllers(entries.slice(0, MAX_CHOICES))}${rest}`.trimEnd(),
  );
}

/** Finds the one controller that an id, a GUID, a name or words of a name refer to, trying them in that order. */
export function findController(entries: ControllerEntry[], query: string, folder: string): ControllerEntry {
  const key = normalise(query);
  const named = entries.filter(({ controller }) => normalise(controller.name) === key);
  const isNumber = /^\d+$/.test(key);
  const found = [
    entries.filter(({ controller }) => isNumber && controller.controllerID === Number(key)),
    entries.filter(({ sdl }) => sdl?.guid === key),
    // A built-in controller wins, since SDL's table has pads with names as plain as "Gamepad".
    named.filter(({ sdl }) => !sdl),
    named,
    isNumber || key === '' ? [] : withWords(entries, query),
  ].find(({ length }) => length > 0);
  if (found?.length === 1) return found[0]!;
  if (found)
    throw ambiguityError(
      `${folder}: "${query}" fits ${found.length} controllers. Give the id of one:`,
      found,
    );
  const remedy = isNumber
    ? '"aif controllers list" shows the ids.'
    : suggest(query, new Set(entries.map(({ controller }) => controller.name)));
  throw new InputError(printable(`${folder}: has no controller "${query}". ${remedy}`));
}
