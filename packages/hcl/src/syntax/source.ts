import { Diagnostics, type Source } from '../diagnostics/diagnostic.ts';

/** A file's text without its byte order mark. A file that cannot be read as text gives one error and no text. */
export function decodeSource(name: string, bytes: Uint8Array, diagnostics: Diagnostics): Source {
  try {
    return { name, text: new TextDecoder('utf-8', { fatal: true }).decode(bytes) };
  } catch (error) {
    if (error instanceof TypeError) {
      diagnostics.error(
        'invalid-encoding',
        'Invalid character encoding',
        `${name} is not UTF-8 text. Save it as UTF-8.`,
      );
    } else {
      diagnostics.error('file-too-large', 'File too large', `${name} is too large to be read as text.`);
    }
    return { name, text: '' };
  }
}

/** Like `decodeSource`, but throws its error. */
export function decodeText(name: string, bytes: Uint8Array): string {
  const diagnostics = new Diagnostics();
  const { text } = decodeSource(name, bytes, diagnostics);
  diagnostics.throwIfFailed();
  return text;
}
