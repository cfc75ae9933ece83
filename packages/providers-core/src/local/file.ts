import { createHash } from 'node:crypto';
import { readFile, unlink } from 'node:fs/promises';
import { resolve } from 'node:path';
import {
  ArgumentError,
  computed,
  defineDataSource,
  defineResource,
  optional,
  required,
  shape,
  type Attributes,
  type Defined,
  type Inputs,
  type Operation,
} from '@clusterkit/graph/provider';
import { decodeBase64 } from '../base64.ts';
import { isMissing } from '../system-error.ts';
import { fileError, readNamed, write } from './disk.ts';

const text = computed(shape.string);
const checksumFields = {
  id: text,
  content_md5: text,
  content_sha1: text,
  content_sha256: text,
  content_base64sha256: text,
  content_sha512: text,
  content_base64sha512: text,
};
type Checksums = Attributes<typeof checksumFields>;

function checksums(content: Buffer): Checksums {
  const digest = (algorithm: string): Buffer => createHash(algorithm).update(content).digest();
  const [sha1, sha256, sha512] = [digest('sha1').toString('hex'), digest('sha256'), digest('sha512')];
  return {
    id: sha1,
    content_md5: digest('md5').toString('hex'),
    content_sha1: sha1,
    content_sha256: sha256.toString('hex'),
    content_base64sha256: sha256.toString('base64'),
    content_sha512: sha512.toString('hex'),
    content_base64sha512: sha512.toString('base64'),
  };
}

const permission = shape.checked(shape.string, (mode) =>
  /^0?[0-7]{3}$/.test(mode) ? undefined : 'must be an octal mode up to "0777", such as "0644"',
);
const plainArgument = optional(shape.string, { replace: true });
const secretArgument = optional(shape.string, { replace: true, sensitive: true });
const openMode = optional(permission, { default: '0777', replace: true });
const privateMode = optional(permission, { default: '0700', replace: true });

const fileFields = {
  ...checksumFields,
  filename: required(shape.string, { replace: true }),
  content: plainArgument,
  content_base64: plainArgument,
  source: plainArgument,
  file_permission: openMode,
  directory_permission: openMode,
};
type FileFields = typeof fileFields;

async function contentOf(inputs: Inputs<FileFields>, directory: string): Promise<Buffer> {
  if (inputs.source !== null) return readNamed('source', resolve(directory, inputs.source));
  if (inputs.content_base64 === null) return Buffer.from(inputs.content ?? '');
  const bytes = decodeBase64(inputs.content_base64);
  if (bytes) return bytes;
  throw new ArgumentError('content_base64', 'Invalid base64', 'Encode the content with base64encode, or use content.');
}

async function create(inputs: Inputs<FileFields>, { directory }: Operation): Promise<Checksums> {
  const content = await contentOf(inputs, directory);
  const modes = { file: parseInt(inputs.file_permission, 8), directory: parseInt(inputs.directory_permission, 8) };
  try {
    await write(resolve(directory, inputs.filename), content, modes);
  } catch (error) {
    throw fileError('filename', 'Cannot write the file', error);
  }
  return checksums(content);
}

async function contentAt(filename: string, directory: string): Promise<Buffer | undefined> {
  try {
    return await readFile(resolve(directory, filename));
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw fileError('filename', 'Cannot read the file', error);
  }
}

/** Starts the id of a file that a kill left half written. */
const TORN = 'torn-';

/** A file with other content counts as gone, so the plan creates it again. */
async function read(
  { filename, id }: Attributes<FileFields>,
  { directory }: Operation,
): Promise<Partial<Checksums> | null> {
  const content = await contentAt(filename, directory);
  const found = content && checksums(content);
  if (found && id === TORN + found.id) return {};
  return found?.id === id ? found : null;
}

/** Only a file with the planned content, or with a start of it, is ours: another may have been there before. */
async function recover(
  planned: Attributes<FileFields> & { readonly sensitive_content?: string | null },
  _note: string | undefined,
  { directory }: Operation,
): Promise<Checksums | { unfinished: Partial<Checksums> } | null> {
  const found = await contentAt(planned.filename, directory);
  if (!found) return null;
  const content = planned.content ?? planned.sensitive_content ?? null;
  // A source that has gone since must not block every plan, even that of a destroy.
  const wanted = await contentOf({ ...planned, content }, directory).catch(() => undefined);
  if (wanted?.equals(found)) return checksums(found);
  return !wanted || wanted.subarray(0, found.length).equals(found)
    ? { unfinished: { id: TORN + checksums(found).id } }
    : null;
}

async function remove(current: Attributes<FileFields>, operation: Operation): Promise<void> {
  // With create_before_destroy, the whole file has already taken the place of a torn one.
  if (current.id?.startsWith(TORN) && !(await read(current, operation))) return;
  try {
    await unlink(resolve(operation.directory, current.filename));
  } catch (error) {
    if (!isMissing(error)) throw fileError('filename', 'Cannot delete the file', error);
  }
}

/** Before version 2 there was no `local_sensitive_file` to use in place of `sensitive_content`. */
export function localFile(major: number): Defined<'managed', unknown> {
  const deprecated = major < 2 ? undefined : 'Use a local_sensitive_file resource instead.';
  return defineResource({
    residence: 'local',
    schema: { ...fileFields, sensitive_content: { ...secretArgument, deprecated } },
    exactlyOneOf: ['content', 'sensitive_content', 'content_base64', 'source'],
    create(inputs, change) {
      const secret =
        inputs.sensitive_content !== null || change.isSensitive('content') || change.isSensitive('content_base64');
      // State keeps the default of 0777, as the real provider expects.
      const file_permission = secret && !change.isConfigured('file_permission') ? '0700' : inputs.file_permission;
      return create({ ...inputs, file_permission, content: inputs.content ?? inputs.sensitive_content }, change);
    },
    read,
    recover,
    delete: remove,
  });
}

export const localSensitiveFile = defineResource({
  residence: 'local',
  schema: {
    ...fileFields,
    content: secretArgument,
    content_base64: secretArgument,
    file_permission: privateMode,
    directory_permission: privateMode,
  },
  exactlyOneOf: ['content', 'content_base64', 'source'],
  create,
  read,
  recover,
  delete: remove,
});

export function fileDataSource({ sensitive }: { readonly sensitive: boolean }): Defined<'data', unknown> {
  const content = computed(shape.string, { sensitive });
  return defineDataSource({
    schema: { ...checksumFields, filename: required(shape.string), content, content_base64: content },
    async read({ filename }, { directory }) {
      const bytes = await readNamed('filename', resolve(directory, filename));
      return { ...checksums(bytes), content: bytes.toString(), content_base64: bytes.toString('base64') };
    },
  });
}
