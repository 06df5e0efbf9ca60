// Small workflows in each of the shapes in which MPAI has published descriptors.
import { join } from 'node:path';
import { folderWith } from './files.js';
import { link } from './workflows.js';

export const TEXT = 'TST-TXO-V1.0';
export const SPEECH = 'TST-SPO-V1.0';
export const IMAGE = 'TST-VIO-V1.0';

export const v3Port = (Name, Direction, DataType, more = {}) => ({
  Name,
  Direction,
  DataType,
  Technology: 'Software',
  Protocol: '',
  IsRemote: false,
  ...more,
});

export const v3Aim = (AIMName, ExternalPorts, fields = {}) => ({
  Identifier: { ImplementerID: '7', ImplementationID: 'first', AIMName },
  APIProfile: 'Basic',
  ExternalPorts,
  ...fields,
});

export const v3SubAim = (AIMName, more = {}) => ({
  Identifier: { ImplementerID: '7', ImplementationID: 'first', AIMName, Relation: 'Internal' },
  ...more,
});

export const v3Link = (from, to, atInput = {}) => ({
  Output: { AIMName: from[0], PortName: from[1] },
  Input: { AIMName: to[0], PortName: to[1], ...atInput },
});

export const HEAR = 'TST-HEA-V1.0';
export const ANSWER = 'TST-ANS-V1.0';

/** Speech becomes a question, which is answered with the help of typed text. No label is a sub-AIM's port name. */
export const v3Files = () => ({
  'workflow.json': v3Aim(
    'TST-ASK-V1.0',
    [v3Port('Voice', 'Input', SPEECH), v3Port('Typed', 'Input', TEXT), v3Port('Reply', 'Output', TEXT)],
    {
      Header: 'TST-ASK-V1.0',
      InternalTypes: [{ Name: 'Question', DataType: TEXT }],
      SubAIMs: [v3SubAim(HEAR), v3SubAim(ANSWER)],
      Topology: [
        v3Link(['', 'Voice'], [HEAR, 'Voice']),
        v3Link([HEAR, 'Question'], [ANSWER, 'Question'], { PortNumber: 2 }),
        v3Link(['', 'Typed'], [ANSWER, 'Typed'], { PortNumber: 1 }),
        v3Link([ANSWER, 'Reply'], ['', 'Reply']),
      ],
      Implementations: [{ BinaryName: 'Ask.dll', ImplementationURI: 'file:///ask', MASPort: 443 }],
      ResourcePolicies: [{ Name: 'Memory', Minimum: '256_MB', Maximum: '0.5_GB' }],
      DataXMData: {},
    },
  ),
  'hearing.json': v3Aim(HEAR, [v3Port('Sound', 'Input', [IMAGE, SPEECH]), v3Port('Words', 'Output', TEXT)]),
  'answering.json': v3Aim(ANSWER, [
    v3Port('Asked', 'Input', TEXT, { PortNumber: 2 }),
    v3Port('Context', 'Input', TEXT, { PortNumber: 1 }),
    v3Port('Picture', 'Input', IMAGE, { IsOptional: true }),
    v3Port('Answer', 'Output', TEXT),
  ]),
});

const classicId = (AIM, ImplementerID) => ({
  ImplementerID,
  Specification: { Standard: 'TST', AIW: 'Demo', AIM, Version: '1' },
});

/** A sensor's readings go through a filter and out. Each row names the consumer first. */
export const zephyrFiles = () => ({
  'workflow.json': {
    Identifier: classicId('Demo', 1),
    Types: [{ Name: 'Data_t', Type: 'mpai_message_t' }],
    Ports: ['Raw', 'Clean'].map((Name) => ({ Name, Direction: 'InputOutput', RecordType: 'Data_t' })),
    SubAIMs: ['Sensor', 'Filter'].map((Name) => ({ Name, Identifier: classicId(Name, 1) })),
    Topology: [link('Filter.Raw', 'Sensor.Raw'), link('.Clean', 'Filter.Clean')],
    Implementations: [{ BinaryName: 'firmware.bin', OperatingSystem: 'Zephyr RTOS' }],
  },
  'aim_sensor.json': { Identifier: classicId('Sensor', 1), Ports: [], SubAIMs: [], Topology: [] },
  'aim_filter.json': { Identifier: classicId('Filter', 1), Ports: [], SubAIMs: [], Topology: [] },
});

const classicAim = (AIM, fields = {}) => ({
  Identifier: classicId(AIM, '7'),
  Types: [{ Name: 'Audio_t', Type: '{int32 rate; byte[] samples} audio_t' }],
  Ports: ['InputOutput', 'OutputInput'].map((Direction) => ({
    Name: 'Audio',
    Direction,
    RecordType: 'Audio_t',
    Technology: 'Software',
    Protocol: '',
    IsRemote: false,
  })),
  ...fields,
});

/** Audio passes through one AIM. Each input has an output of the same name. */
export const classicFiles = () => ({
  'workflow.json': classicAim('Demo', {
    SubAIMs: [{ Name: 'Denoise', Identifier: classicId('Denoiser', '7') }],
    Topology: [link('.Audio', 'Denoise.Audio'), link('Denoise.Audio', '.Audio')],
  }),
  'another-name.json': classicAim('Denoiser'),
});

/** Calls `edit(workflow, files)`, writes the files, and returns the workflow's path. */
export function writePublished(files, edit = undefined) {
  edit?.(files['workflow.json'], files);
  return join(folderWith(files), 'workflow.json');
}
