export interface ResourceFile {
  /** Relative to the resource, with "/" between folders. */
  path: string;
  size: number;
  /** SHA-256, in hex. */
  hash: string;
}

/** A file or a folder, read-only and pinned by hash when the run started. */
export interface Resource {
  /** The path as the user gave it. It is for messages: a worker may have no such path. */
  readonly name: string;
  readonly isFolder: boolean;
  readonly hash: string;
  readonly files: readonly ResourceFile[];
  /** A file's bytes. A resource that is one file needs no `path`. Fails if the file has changed. */
  read(path?: string): Promise<Uint8Array>;
  /** How to name one of its files in a message. */
  describe(path?: string): string;
}

/** MPAI-AIF's Access: the read-only data that an AIM is given, such as a model or a map. */
export interface Access {
  /** What one of this AIM's `resource` parameters points to; undefined if it is unset or one of its `Enum` names. */
  open(parameter: string): Resource | undefined;
}
