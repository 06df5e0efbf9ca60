import { createHash } from 'node:crypto';
import { InputError } from '../../platform/errors.js';

/** Two labels and a hyphen form a Kubernetes name, which may have at most 63 characters. */
const MAX_LENGTH = 30;
const HASH_LENGTH = 6;

/** Turns text into a DNS label, which every orchestrator accepts as a name. */
export function labelFor(text: string): string {
  const words = text.toLowerCase().match(/[a-z\d]+/g) ?? [];
  const label = (/^[a-z]/.test(words[0] ?? '') ? words : ['aim', ...words]).join('-');
  return label.slice(0, MAX_LENGTH).replace(/-$/, '');
}

/** Gives each text its own label. Labels that would clash all get a hash of their text, so order does not matter. */
export function uniqueLabels(texts: string[], reserved: string[] = []): Map<string, string> {
  const uses = new Map<string, number>();
  for (const label of [...reserved, ...texts.map(labelFor)]) uses.set(label, (uses.get(label) ?? 0) + 1);
  const hashed = (text: string): string => {
    const hash = createHash('sha256').update(text).digest('hex').slice(0, HASH_LENGTH);
    return `${labelFor(labelFor(text).slice(0, MAX_LENGTH - HASH_LENGTH - 1))}-${hash}`;
  };
  return new Map(texts.map((text) => [text, uses.get(labelFor(text)) === 1 ? labelFor(text) : hashed(text)]));
}

export function checkName(name: string): string {
  if (labelFor(name) === name) return name;
  throw new InputError(
    `--name: "${name}" must be up to ${MAX_LENGTH} lower-case letters, digits and hyphens, such as "${labelFor(name)}".`,
  );
}
