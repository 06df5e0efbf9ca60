// Parses one line of SDL's gamecontrollerdb.txt, which has the form "GUID,name,field:value,field:value,...".
import { suggest } from '../../../../aif/sdk/index.js';
import { ELEMENTS } from './elements.js';

export type AxisHalf = '+' | '-';

/** What the device itself reports. A hat's mask has 1 for up, 2 for right, 4 for down and 8 for left. */
export type SdlSource =
  | { kind: 'button'; index: number }
  | { kind: 'axis'; index: number; half: AxisHalf | undefined; inverted: boolean }
  | { kind: 'hat'; index: number; mask: number };

export interface SdlBinding {
  inputID: number;
  /** The half of a stick's axis that the source drives, if it does not drive all of it. */
  half: AxisHalf | undefined;
  source: SdlSource;
}

export interface SdlMapping {
  guid: string;
  name: string;
  platform: string | undefined;
  bindings: SdlBinding[];
  /** Every field that is neither a binding nor the platform, such as `crc` and `hint`, in order. */
  fields: { name: string; value: string }[];
  /** The whole line in canonical form, which does not depend on its spaces and letter case. */
  text: string;
}

const MAX_LINE_LENGTH = 4096;
const TOO_LONG = `it has over ${MAX_LINE_LENGTH} characters. Put each mapping on a line of its own.`;

const PLATFORMS = ['Windows', 'Mac OS X', 'Linux', 'Android', 'iOS'];
/** With the GUID and the platform, these tell which device a mapping is for, and when. */
const CONDITIONS = ['crc', 'hint', 'sdk>=', 'sdk<='];
const KNOWN_FIELDS = [...CONDITIONS, 'platform', 'type', 'face'];
const GUID = /^([0-9a-f]{32}|xinput|hidapi|default)$/;
const SOURCE =
  /^(?<half>[+-])?(?:(?<kind>[ab])(?<index>\d{1,4})|h(?<hat>\d{1,4})\.(?<mask>\d|1[0-5]))(?<tilde>~)?$/;
const LOOKS_LIKE_BINDING = /^\s*[+-]?\w+:[+-]?[abh][\d.]+~?\s*$/i;

function quoted(text: string): string {
  return `"${text.length > 40 ? `${text.slice(0, 40)}...` : text}"`;
}

/** As in SDL, a sign and a tilde are ignored unless the source is an axis. */
function parseSource(text: string): SdlSource | undefined {
  const groups = SOURCE.exec(text)?.groups;
  if (!groups) return undefined;
  const { half, kind, index, hat, mask, tilde } = groups;
  if (kind === undefined) return { kind: 'hat', index: Number(hat), mask: Number(mask) };
  if (kind === 'b') return { kind: 'button', index: Number(index) };
  return { kind: 'axis', index: Number(index), half: half as AxisHalf | undefined, inverted: tilde === '~' };
}

/** Adds one "name:value" to the mapping, or returns an error message. */
function addField(mapping: SdlMapping, field: string): string | undefined {
  const colon = field.indexOf(':');
  if (colon < 1) return `${quoted(field)} is not a field. Write it as NAME:VALUE, such as a:b0.`;
  const name = field.slice(0, colon).trim().toLowerCase();
  let value = field.slice(colon + 1).trim();
  const sign = name[0] === '+' || name[0] === '-' ? name[0] : undefined;
  const input = ELEMENTS.get(sign ? name.slice(1) : name);
  if (input) {
    value = value.toLowerCase();
    const source = parseSource(value);
    const isStickAxis = input.min === -1;
    if (source)
      mapping.bindings.push({ inputID: input.inputID, half: isStickAxis ? sign : undefined, source });
    // Mapping tools leave the value empty for a part that the pad lacks.
    else if (value !== '')
      return `${quoted(field)} names no button, axis or hat. Write one as b0, a1, +a1, -a1, a1~ or h0.4.`;
  } else if (name === 'platform') {
    value = PLATFORMS.find((known) => known.toLowerCase() === value.toLowerCase()) ?? value;
    if (mapping.platform !== undefined && mapping.platform !== value)
      return `it has two platforms, ${quoted(mapping.platform)} and ${quoted(value)}. Give each a line.`;
    if (value !== '') mapping.platform = value;
  } else {
    if (name === 'crc') value = value.toLowerCase();
    if (name === 'crc' && !/^[0-9a-f]{1,4}$/.test(value))
      return `${quoted(field)} is not a checksum. Write four hexadecimal digits.`;
    mapping.fields.push({ name, value });
  }
  mapping.text += `${name}:${value},`;
  return undefined;
}

/** Returns the mapping, or an error message with a remedy. */
export function parseMapping(line: string): SdlMapping | string {
  if (line.length > MAX_LINE_LENGTH) return TOO_LONG;
  if (/[^\P{Cc}\t]/u.test(line)) return 'it holds a control character. Take that out, or give a text file.';
  const [first = '', ...parts] = line.split(',');
  const guid = first.trim().toLowerCase();
  if (!GUID.test(guid))
    return `${quoted(first)} is not a GUID. Start the line with 32 hexadecimal digits, or "xinput", and a comma.`;
  if (LOOKS_LIKE_BINDING.test(parts[0] ?? ''))
    return 'it has no name. Put one between the GUID and the fields.';
  // The format has no way to escape a comma, so the name lasts until the first field.
  const firstField = parts.findIndex((part, index) => index > 0 && part.includes(':'));
  const nameParts = parts.splice(0, firstField < 0 ? parts.length : firstField);
  const name = nameParts
    .filter((piece) => piece.trim() !== '')
    .join(',')
    .trim();
  const mapping: SdlMapping = {
    guid,
    name,
    platform: undefined,
    bindings: [],
    fields: [],
    text: `${guid},${name},`,
  };
  for (const part of parts) {
    const field = part.trim();
    if (field.startsWith('#')) break;
    const error = field === '' ? undefined : addField(mapping, field);
    if (error !== undefined) return error;
  }
  if (mapping.bindings.length === 0)
    return 'it binds no button or axis. Add fields such as a:b0 after the name.';
  // The text is what gets stored and read again, and it may have gained a last comma.
  if (mapping.text.length > MAX_LINE_LENGTH) return TOO_LONG;
  return mapping;
}

/** Lists what is legal in a mapping but may be a typo. */
export function warningsAbout({ name, fields }: SdlMapping): string[] {
  const warnings = name.includes(',') ? [`the name is taken to be ${quoted(name)}, with its comma.`] : [];
  const unknown = fields.find((field) => !KNOWN_FIELDS.includes(field.name))?.name;
  if (unknown === undefined) return warnings;
  const remedy = suggest(unknown, [...ELEMENTS.keys(), ...KNOWN_FIELDS]);
  return [...warnings, `the unknown field ${quoted(unknown)} is kept, but gives no input. ${remedy}`];
}

/** A key for the device that a mapping is for. It is equal for two mappings if one is a revision of the other. */
export function deviceOf({ guid, platform = '', fields }: SdlMapping): string {
  const conditions = fields.filter(({ name }) => CONDITIONS.includes(name));
  return [guid, platform, ...conditions.map(({ name, value }) => `${name}:${value}`).sort()].join();
}
