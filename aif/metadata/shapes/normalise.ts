// MPAI has published descriptors in several shapes. Each is rewritten to the classic one, which the schema defines.
import type { Problem } from '../../platform/json/schema.js';
import type { Reporter } from '../findings.js';
import { normaliseClassic } from './classic.js';
import { isObject, type JsonObject } from './json-object.js';
import { removePlaceholders } from './placeholders.js';
import { isV3, normaliseV3 } from './v3.js';
import { isZephyr, normaliseZephyr } from './zephyr.js';

/** `framework` is the metadata of a whole AIF implementation, which is published beside its AIMs'. */
export type DescriptorShape = 'classic' | 'v3' | 'zephyr' | 'framework';

export interface NormalisedDescriptor {
  shape: DescriptorShape;
  json: unknown;
  /** The paths of the template rows, which are to be skipped. */
  templates?: Set<string>;
  /** Takes findings about the normalised `json`, and reports them with the paths and names of the original file. */
  report: Reporter;
}

function isFramework(json: JsonObject): boolean {
  const aimFields = ['Identifier', 'Ports', 'ExternalPorts', 'SubAIMs', 'Topology'];
  return 'ImplementerID' in json && 'APIProfile' in json && !aimFields.some((field) => field in json);
}

/** Rewrites a parsed descriptor of any published shape, in place, to the classic form. */
export function normalise(json: unknown, report: Reporter): NormalisedDescriptor {
  if (!isObject(json)) return { shape: 'classic', json, report };
  if (isFramework(json)) {
    report.warn('', 'this describes an AI framework, not an AIM or a workflow, so its fields are ignored.');
    return { shape: 'framework', json: { Identifier: { Specification: {} } }, report };
  }
  const templates = removePlaceholders(json, report);
  let shape: DescriptorShape = 'classic';
  let toOriginal = (problem: Problem): Problem => problem;
  if (isV3(json)) {
    shape = 'v3';
    toOriginal = normaliseV3(json);
  } else if (isZephyr(json)) {
    shape = 'zephyr';
    toOriginal = normaliseZephyr(json);
  }
  normaliseClassic(json);
  const translating = (add: Reporter['warn']) => (path: string, message: string) => {
    const original = toOriginal({ path, message });
    add(original.path, original.message);
  };
  return {
    shape,
    json,
    templates,
    report: { error: translating(report.error), warn: translating(report.warn) },
  };
}
