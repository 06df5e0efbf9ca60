/** A type as TypeScript sees it in an imported JSON file, where "path" is any string. Its taker checks it at run time. */
export type ParsedJson<Type> = Type extends string
  ? string
  : Type extends number
    ? number
    : Type extends object
      ? { [Key in keyof Type]: ParsedJson<Type[Key]> }
      : Type;
