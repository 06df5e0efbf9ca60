import { declaredParameters } from './descriptors/aim-type.js';
import type { AimNode, ParameterValue, SecretSettings } from './graph.js';
import { nodeValues } from './parameters.js';
import { allInstances, type Instance } from './resolve/instantiate.js';

/** A parameter stays secret if the original AIM declared it so, whatever its replacement declares. */
export function isSecretParameter(
  { declared, slot }: Pick<AimNode, 'declared' | 'slot'>,
  name: string,
): boolean {
  const parameters = [...(declared?.parameters ?? []), ...(slot?.parameters ?? [])];
  return parameters.some(({ Name, IsSecret }) => Name === name && IsSecret);
}

export function secretSettings(root: Instance): SecretSettings {
  const values = new Set<string>();
  const paths = new Set<string>();
  for (const { type, slot, scope } of allInstances(root)) {
    const declared = declaredParameters(type);
    const { resources } = nodeValues(declared, scope);
    for (const [name, { value }] of scope) {
      if (value === '' || !isSecretParameter({ declared, slot }, name)) continue;
      if (Object.hasOwn(resources, name)) paths.add(resources[name]!.absolute);
      else values.add(String(value));
    }
  }
  return { values: [...values], paths: [...paths] };
}

/** Removes the secret settings. They are matched by value, since a composite may pass a secret on under any name. */
export function withoutSecrets(
  settings: Record<string, ParameterValue>,
  secrets: SecretSettings | undefined,
): Record<string, ParameterValue> {
  return Object.fromEntries(
    Object.entries(settings).filter(([, value]) => !secrets?.values.includes(String(value))),
  );
}
