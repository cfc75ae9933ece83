// A saved plan is one line that names the format, then gzipped JSON. The checksum in gzip reveals damage.
import { failure, parseJson, stringifyJson, type DiagnosticsError } from '@clusterkit/hcl/internal';
import { readBounded } from '@clusterkit/hcl/internal/node';
import { noCipher, type Cipher } from '../encryption/cipher.ts';
import { fileFailure, realDisk, replaceFile } from '../state/disk.ts';
import { mapFromJson, mapToJson, objectIn, stringIn } from '../state/fields.ts';
import { decodePlan, encodePlan } from './plan-format.ts';
import type { Plan } from './plan.ts';

const VERSION = 1;
const HEADER = /^clusterkit-plan (\d+)\n/;
const ZIP_SIGNATURE = 'PK\u0003\u0004';
/** An encrypted state starts with its serial. */
const ENVELOPE_START = '{"meta":';
const MAX_JSON_BYTES = 500 * 2 ** 20;

export interface SavedPlan {
  readonly plan: Plan;
  /** As in `Configuration`, so that the plan is applied with the text that it was made from. */
  readonly files: ReadonlyMap<string, string>;
  /** It was made against an emulator, so it must not be applied to real objects. */
  readonly emulated?: boolean;
  /** Names the remote state that it was made for. */
  readonly place?: string;
}

function startOf(bytes: Uint8Array): string {
  return Buffer.from(bytes.subarray(0, 32)).toString('latin1');
}

/** Also true for a plan of OpenTofu's, which `readPlanFile` then refuses by name. */
export function isPlanFile(bytes: Uint8Array): boolean {
  const start = startOf(bytes);
  return HEADER.test(start) || start.startsWith(ZIP_SIGNATURE) || start.startsWith(ENVELOPE_START);
}

/** The file holds secrets, so only its owner may read it. */
export async function writePlanFile(
  path: string,
  { plan, files, emulated, place }: SavedPlan,
  cipher: Cipher = noCipher,
): Promise<void> {
  const { gzipSync } = await import('node:zlib');
  const json = stringifyJson({
    plan: encodePlan(plan),
    files: mapToJson(files, (text) => text),
    ...(emulated && { emulated }),
    ...(place !== undefined && { place }),
  });
  const bytes = Buffer.concat([Buffer.from(`clusterkit-plan ${VERSION}\n`), gzipSync(json, { level: 1 })]);
  const seal = await cipher.sealer();
  try {
    await replaceFile(realDisk, path, seal(bytes));
  } catch (error) {
    throw fileFailure(error, 'plan-write-failed', 'Failed to write plan file', `Check that ${path} can be written.`);
  }
}

export async function readPlanFile(path: string, cipher: Cipher = noCipher): Promise<SavedPlan> {
  const { gunzipSync } = await import('node:zlib');
  const body = await compressedBody(path, cipher);
  try {
    const document = objectIn(parseJson(gunzipSync(body, { maxOutputLength: MAX_JSON_BYTES }).toString()), 'plan');
    return {
      plan: decodePlan(objectIn(document.plan, 'plan')),
      files: mapFromJson(document.files, 'files', (text) => stringIn(text, 'files')),
      ...(document.emulated === true && { emulated: true }),
      ...(typeof document.place === 'string' && { place: document.place }),
    };
  } catch {
    throw refusal('plan-damaged', `${path} is damaged or cut short.`);
  }
}

function refusal(code: string, problem: string): DiagnosticsError {
  return failure(code, 'Failed to read plan file', `${problem} Make a new one with "clusterkit plan -out=FILE".`);
}

async function compressedBody(path: string, cipher: Cipher): Promise<Uint8Array> {
  let stored: Buffer;
  try {
    stored = readBounded(path, MAX_JSON_BYTES / 2 ** 20);
  } catch (error) {
    throw fileFailure(error, 'plan-unreadable', 'Failed to read plan file', 'Name a file that "plan -out" wrote.');
  }
  const { bytes } = await cipher.open(path, stored);
  const start = startOf(bytes);
  if (start.startsWith(ZIP_SIGNATURE)) {
    throw refusal(
      'plan-foreign',
      `${path} looks like a plan saved by OpenTofu or Terraform, which only they can apply.`,
    );
  }
  const [header, version] = HEADER.exec(start) ?? [];
  if (header === undefined) throw refusal('plan-damaged', `${path} is not a saved plan.`);
  if (Number(version) !== VERSION) {
    throw refusal('plan-version', `${path} is in plan format ${version}, and this version reads format ${VERSION}.`);
  }
  return bytes.subarray(header.length);
}
