// What one Converge file declares, checked for form. It is read once, however often it is called as a module.
import { checkShape, didYouMean, position, type Diagnostics, type Range } from '@clusterkit/hcl/internal';
import type { Hcl1Item, Hcl1Key } from './hcl1.ts';
import type { Kind } from './kinds/kind.ts';
import { kinds, REFUSED_KINDS } from './kinds/table.ts';
import { membersOf, type Member } from './members.ts';

interface Declared {
  /** As `depends` spells it, such as `task.download`. */
  readonly id: string;
  readonly name: string;
  readonly range: Range;
  readonly members: ReadonlyMap<string, Member>;
  readonly depends: readonly Hcl1Key[];
  readonly group: string | undefined;
}

export interface Case {
  readonly name: string;
  readonly condition: Hcl1Key;
  readonly declarations: Declarations;
}

export type Declaration =
  | (Declared & { readonly form: 'param' })
  | (Declared & { readonly form: 'module'; readonly source: Hcl1Key })
  | (Declared & { readonly form: 'resource'; readonly type: string; readonly kind: Kind })
  | (Pick<Declared, 'id' | 'name' | 'range'> & { readonly form: 'switch'; readonly cases: readonly Case[] });

/** By id. */
export type Declarations = ReadonlyMap<string, Declaration>;

function headerOf({ keys }: Hcl1Item): Range {
  return { ...keys[0].range, end: keys.at(-1)!.range.end };
}

class Reader {
  readonly #diagnostics: Diagnostics;

  constructor(diagnostics: Diagnostics) {
    this.#diagnostics = diagnostics;
  }

  declarations(items: readonly Hcl1Item[], inCase: boolean): Declarations {
    const declarations = new Map<string, Declaration>();
    for (const item of items) {
      const declaration = this.#declaration(item, inCase);
      const earlier = declaration && declarations.get(declaration.id);
      if (earlier) {
        const detail = `${earlier.id} is already declared on line ${position(earlier.range.source, earlier.range.start).line}. Rename one.`;
        this.#diagnostics.error('duplicate-declaration', 'Duplicate resource', detail, declaration.range);
      } else if (declaration) {
        declarations.set(declaration.id, declaration);
      }
    }
    return declarations;
  }

  #refuse(detail: string, range: Range): undefined {
    this.#diagnostics.error('invalid-block', 'Invalid block', detail, range);
    return undefined;
  }

  /** The items of a block that has these labels, of which the last is its name. */
  #body(item: Hcl1Item, labels: readonly string[]): readonly Hcl1Item[] | undefined {
    const { keys, value } = item;
    if (keys.length !== labels.length + 1 || value.kind !== 'object') {
      return this.#refuse(
        `Write ${[keys[0].text, ...labels.map((label) => `"${label}"`)].join(' ')} { ... }.`,
        headerOf(item),
      );
    }
    const name = keys.at(-1)!;
    if (/^[\p{L}\p{N}_.-]+$/u.test(name.text)) return value.items;
    return this.#refuse('A name holds only letters, digits, dashes, underscores and dots.', name.range);
  }

  #declaration(item: Hcl1Item, inCase: boolean): Declaration | undefined {
    const [{ text: type, range: typeRange }, label] = item.keys;
    const name = item.keys.at(-1)!.text;
    const range = headerOf(item);
    if (type === 'case' || type === 'default') return this.#refuse(`${type} belongs directly in a switch.`, range);
    if (inCase && (type === 'module' || type === 'switch')) return this.#refuse(`A case cannot hold a ${type}.`, range);
    const kind = kinds.get(type);
    if (!kind && !['param', 'module', 'switch'].includes(type)) return this.#refuseKind(type, typeRange);
    const items = this.#body(item, type === 'module' ? ['SOURCE', 'NAME'] : ['NAME']);
    if (!items) return undefined;
    if (type === 'switch')
      return { form: 'switch', id: `macro.switch.${name}`, name, range, cases: this.#cases(items) };

    const members = membersOf(items);
    const own = kind ? Object.keys(kind.schema) : [type === 'param' ? 'default' : 'params'];
    this.#checkArguments(members, own, kind ? own.filter((each) => kind.schema[each]!.required) : [], range);
    const declared = {
      id: `${type}.${name}`,
      name,
      range,
      members,
      depends: this.#depends(members),
      group: this.#group(members),
    };
    if (kind) return { ...declared, form: 'resource', type, kind };
    return type === 'param' ? { ...declared, form: 'param' } : { ...declared, form: 'module', source: label! };
  }

  #refuseKind(type: string, range: Range): undefined {
    if (REFUSED_KINDS.includes(type)) {
      const detail = `clusterkit does not manage volumes or file systems, so it has no ${type}. Use a task in its place.`;
      this.#diagnostics.error('unsupported-kind', `Unsupported resource kind ${type}`, detail, range);
    } else {
      const hint = didYouMean(type, [...kinds.keys(), 'param', 'module', 'switch']).trim();
      const detail = `Converge has no "${type}". ${hint || 'A file that ends in .hcl is read as a Converge file.'}`;
      this.#diagnostics.error('unknown-kind', 'Unknown resource kind', detail, range);
    }
    return undefined;
  }

  #checkArguments(
    members: ReadonlyMap<string, Member>,
    own: readonly string[],
    required: readonly string[],
    range: Range,
  ): void {
    const attributes = [...own, 'depends', 'group'];
    const strays = [...members].flatMap(([name, { nameRange }]) =>
      attributes.includes(name) ? [] : [{ kind: 'argument' as const, name, range: nameRange }],
    );
    checkShape({ attributes, required }, members, strays, range, this.#diagnostics);
  }

  #depends(members: ReadonlyMap<string, Member>): Hcl1Key[] {
    const value = members.get('depends')?.value;
    if (!value) return [];
    return (value.kind === 'list' ? value.elements : [value]).flatMap((element) => {
      if (value.kind === 'list' && element.kind === 'scalar' && typeof element.value === 'string') {
        return [{ text: element.value, range: element.range }];
      }
      return this.#refuse('depends takes a list of names, such as ["task.download"].', element.range) ?? [];
    });
  }

  #group(members: ReadonlyMap<string, Member>): string | undefined {
    const value = members.get('group')?.value;
    if (!value) return undefined;
    return value.kind === 'scalar' && typeof value.value === 'string'
      ? value.value || undefined
      : this.#refuse('group takes a name in quotes.', value.range);
  }

  #cases(items: readonly Hcl1Item[]): Case[] {
    const cases = new Map<string, Case>();
    for (const item of items) {
      const [{ text: word, range }, label] = item.keys;
      const name = item.keys.at(-1)!.text;
      if (word !== 'case' && word !== 'default') this.#refuse('A switch holds only case and default blocks.', range);
      else if (word === 'case' && name === 'default') this.#refuse('A case cannot be named "default".', headerOf(item));
      else if (cases.has(name)) this.#refuse(`This switch already has a branch named ${name}.`, headerOf(item));
      else if (cases.has('default'))
        this.#refuse('This case could never be taken. Put it before the default.', headerOf(item));
      else {
        const body = this.#body(item, word === 'case' ? ['CONDITION', 'NAME'] : []);
        if (body)
          cases.set(name, {
            name,
            condition: label ?? { text: 'true', range },
            declarations: this.declarations(body, true),
          });
      }
    }
    return [...cases.values()];
  }
}

export function readDeclarations(items: readonly Hcl1Item[], diagnostics: Diagnostics): Declarations {
  return new Reader(diagnostics).declarations(items, false);
}
