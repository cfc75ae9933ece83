// Marks end where a value leaves the evaluator. What comes back, as a message or a copy, is known by its text.
import { HIDDEN, urlPasswordsIn, type Occurrence } from '../diagnostics/credentials.ts';
import { withMarks } from './marks.ts';
import { formatNumber } from './number-text.ts';
import { transform } from './path.ts';
import { toBase64 } from './text.ts';
import { isMapping, isSequence, SENSITIVE, type Value } from './value.ts';

/** The fewest characters worth hiding. Hiding every `a` or `default` would garble a text and protect nothing. */
export interface Shortest {
  /** Of a text that is itself marked. At least 3. */
  readonly marked: number;
  /** Of one in a collection that is marked as a whole, and so may be anything. */
  readonly inside: number;
}

const PREFIX = 3;
const SHORTEST_LINE = 16;
const SHORTEST_BASE64 = 8;
const LONGEST_SHORT = 128;
const LONGEST_ENCODED = 16_384;

/** Only ASCII, so that no position moves. */
const folded = (text: string): string => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());

function textOf(value: Value): string | undefined {
  if (value.kind === 'string') return value.value;
  return value.kind === 'number' ? formatNumber(value.value) : undefined;
}

/** The characters that the secret alone decides, for each of the three places at which it may start. */
function inBase64(secret: string): string[] {
  const bytes = new TextEncoder().encode(secret);
  return [0, 1, 2]
    .map((lead) => {
      const shifted = new Uint8Array(lead + bytes.length);
      shifted.set(bytes, lead);
      return toBase64(shifted).slice(Math.ceil((lead * 4) / 3), Math.floor((shifted.length * 4) / 3));
    })
    .filter(({ length }) => length >= SHORTEST_BASE64);
}

function spellingsOf(secret: string): string[] {
  // Output comes line by line, and a long message is cut.
  const lines = secret
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line.length >= SHORTEST_LINE && !line.startsWith('-----'));
  if (secret.length > LONGEST_ENCODED) return [secret, ...lines];
  const inQuery = new URLSearchParams({ '': secret }).toString().slice(1);
  return [
    secret,
    secret.trim(),
    JSON.stringify(secret).slice(1, -1),
    secret.replaceAll("'", `'\\''`),
    inQuery,
    encodeURIComponent(secret.replace(/\p{Surrogate}/gu, '\ufffd')),
    ...inBase64(secret),
    ...lines,
    ...urlPasswordsIn(secret).map((password) => password.secret),
  ];
}

/** For a client whose server may repeat the credentials that it was sent. */
export function withoutSecrets(text: string, known: readonly (string | null | undefined)[]): string {
  const secrets = new Secrets({ marked: 6, inside: 6 });
  for (const secret of known) secrets.addText(secret ?? '');
  return secrets.redact(text);
}

/** Finds secrets in text: in either case, quoted for JSON, a shell or a URL, in base64, or line by line. */
export class Secrets {
  readonly #shortest: Shortest;
  /** Most runs never look for a secret, so none is indexed before that. */
  readonly #pending: Value[] = [];
  readonly #long: Set<string> = new Set();
  readonly #bySpelling = new Map<string, string>();
  readonly #lengthsByPrefix = new Map<string, Set<number>>();

  constructor(shortest: Shortest) {
    this.#shortest = shortest;
  }

  get isEmpty(): boolean {
    while (this.#pending.length > 0) this.#addWithin(this.#pending.pop()!, false);
    return this.#bySpelling.size + this.#long.size === 0;
  }

  get texts(): string[] {
    return this.isEmpty ? [] : [...new Set([...this.#bySpelling.values(), ...this.#long])];
  }

  /** Whatever is marked in it. */
  add(value: Value): void {
    if (value.deepMarks !== 0) this.#pending.push(value);
  }

  addText(secret: string, shortest: number = this.#shortest.marked): void {
    if (secret.length > LONGEST_SHORT) this.#long.add(secret);
    else this.#index(secret, shortest);
  }

  #index(secret: string, shortest: number): void {
    if (secret.length < shortest || this.#bySpelling.get(folded(secret)) === secret) return;
    for (const spelling of spellingsOf(secret).map(folded)) {
      if (spelling.length < shortest) continue;
      const prefix = spelling.slice(0, PREFIX);
      this.#bySpelling.set(spelling, secret);
      this.#lengthsByPrefix.set(prefix, (this.#lengthsByPrefix.get(prefix) ?? new Set<number>()).add(spelling.length));
    }
  }

  foundIn(text: string): string[] {
    return this.#matches(text).map(({ secret }) => secret);
  }

  /** Hides the passwords of URLs too. With `wholeOnly`, a short text is not searched for parts of long secrets. */
  redact(text: string, wholeOnly: boolean = false): string {
    let result = '';
    let done = 0;
    const matches = [...this.#matches(text, wholeOnly), ...urlPasswordsIn(text)].sort(
      (left, right) => left.start - right.start,
    );
    for (const { start, end } of matches) {
      if (start >= done) result += text.slice(done, start) + HIDDEN;
      done = Math.max(done, end);
    }
    return result + text.slice(done);
  }

  /** Marks each part that holds a secret, or has one in a key. */
  mark(value: Value): Value {
    if (this.isEmpty) return value;
    return transform(value, (part) => {
      const texts = isMapping(part) ? [...part.entries.keys()] : [textOf(part) ?? ''];
      return texts.some((text) => this.#matches(text).length > 0) ? withMarks(part, SENSITIVE) : part;
    });
  }

  #addWithin(value: Value, inherited: boolean): void {
    if (!inherited && value.deepMarks === 0) return;
    const text = textOf(value);
    if (text !== undefined) this.addText(text, value.marks === 0 ? this.#shortest.inside : this.#shortest.marked);
    if (!isSequence(value) && !isMapping(value)) return;
    const members = isSequence(value) ? value.items : value.entries.values();
    for (const member of members) this.#addWithin(member, inherited || value.marks !== 0);
  }

  /** In order. Each ends later than the one before. */
  #matches(text: string, wholeOnly: boolean = false): Occurrence[] {
    if (this.isEmpty) return [];
    if (this.#long.size > 0 && (!wholeOnly || text.length > LONGEST_SHORT)) {
      for (const secret of this.#long) this.#index(secret, this.#shortest.marked);
      this.#long.clear();
    }
    if (this.#bySpelling.size === 0) return [];
    const found: Occurrence[] = [];
    const searched = folded(text);
    let reached = 0;
    for (let start = 0; start + PREFIX <= searched.length; start++) {
      for (const length of this.#lengthsByPrefix.get(searched.slice(start, start + PREFIX)) ?? []) {
        const end = start + length;
        const secret = end > reached && end <= searched.length && this.#bySpelling.get(searched.slice(start, end));
        if (!secret) continue;
        found.push({ start, end, secret });
        reached = end;
      }
    }
    return found;
  }
}
