import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { unpackFromDebian } from './debian.js';
import { ROOT } from './shell.js';

const NAMES = ['godot3-server', 'godot3', 'godot', 'godot4', 'godot.exe'];
/** Godot 3.2 exits with 255 after --version, so the probe is a scene that quits. */
const PROBE_SCENE = `[gd_scene load_steps=2 format=2]
[sub_resource type="GDScript" id=1]
script/source = "extends Node
func _ready(): get_tree().quit()"
[node name="Probe" type="Node"]
script = SubResource( 1 )
`;

export const HOW_TO_GET_GODOT = 'Install Godot and put it on the PATH, or name its program in AIF_GODOT.';

/** The Godot that the example and its tests run: the one that AIF_GODOT names, our own, or the system's. */
export function findGodot() {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  return process.env.AIF_GODOT || [join(ROOT, '.tools/godot/launch'), ...onPath].find(existsSync);
}

export function fetchGodot() {
  const scratch = mkdtempSync(join(tmpdir(), 'aif-godot-'));
  try {
    writeFileSync(join(scratch, 'probe.tscn'), PROBE_SCENE);
    return unpackFromDebian({
      name: 'godot3-server',
      purpose: 'the Godot example and its tests',
      folder: 'godot',
      program: 'usr/bin/godot3-server',
      probe: join(scratch, 'probe.tscn'),
    });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
