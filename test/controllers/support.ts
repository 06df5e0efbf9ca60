import { join } from 'node:path';
import { openResource } from '../../aif/index.js';
import { importSdl } from '../../spg/game/controllers/sdl/import.js';
import { readControllerTable } from '../../spg/game/controllers/table.js';
import { folderWith } from '../support/files.js';

export const guid = (number) => `03000000${number.toString(16).padStart(24, 'a')}`;
export const line = (number, name, fields = 'a:b0,platform:Linux') => `${guid(number)},${name},${fields},`;

export const FULL = line(
  1,
  'Acme Pad',
  'a:b0,b:b1,dpdown:h0.4,dpleft:-a6,dpright:+a6,dpup:h0.1,leftx:a0,lefty:a1~,+rightx:b7,-rightx:b8,-righty:h1.8,' +
    'lefttrigger:+a2,misc1:b15,paddle2:b17,touchpad:b20,crc:67fa,hint:!SOME_HINT:=1,sdk>=:29,platform:Mac OS X',
);

export const fileWith = (content) => join(folderWith({ 'db.txt': content }), 'db.txt');
export const tableIn = async (folder) => readControllerTable(await openResource(folder));
export const importLines = (lines, folder = folderWith(), options = {}) =>
  importSdl(fileWith(lines.join('\n')), folder, options);
