import { keyText, moduleText, objectKey, resourceText, schemaKey } from '@clusterkit/graph/internal';
import type { Action, Change, InstanceAddress, ResourceSchema } from '@clusterkit/graph/internal';
import { renderDiff } from './diff-text.ts';
import { diffObjects } from './diff.ts';
import { printable, quoted } from './text.ts';
import type { Style } from './text.ts';

export interface RenderOptions {
  readonly style: Style;
  /** Shows sensitive values. */
  readonly reveal: boolean;
}

export type Schemas = ReadonlyMap<string, ResourceSchema>;

export function schemaOf(address: InstanceAddress, schemas: Schemas): ResourceSchema {
  const schema = schemas.get(schemaKey(address));
  if (schema === undefined) throw new Error(`No schema for ${address.text}.`);
  return schema;
}

export function declaration({ mode, type, name }: InstanceAddress): string {
  return `${mode === 'managed' ? 'resource' : mode} ${quoted(type)} ${quoted(name)}`;
}

export function actionSymbol(action: Action, { green, red, yellow, cyan }: Style): string {
  switch (action) {
    case 'no-op':
      return '   ';
    case 'create':
      return `  ${green('+')}`;
    case 'read':
      return ` ${cyan('<=')}`;
    case 'update':
      return `  ${yellow('~')}`;
    case 'delete':
      return `  ${red('-')}`;
    case 'delete-then-create':
      return `${red('-')}/${green('+')}`;
    case 'create-then-delete':
      return `${green('+')}/${red('-')}`;
    case 'forget':
      return `  ${red('.')}`;
  }
}

function fate({ action, reason }: Change, isDrift: boolean, { bold, red }: Style): string {
  const alarming = (text: string): string => bold(red(text));
  switch (action) {
    case 'no-op':
      return 'will be imported';
    case 'create':
      return 'will be created';
    case 'read':
      return 'will be read during apply';
    case 'update':
      return isDrift ? 'has changed' : 'will be updated in-place';
    case 'delete':
      return isDrift ? 'has been deleted' : `will be ${alarming('destroyed')}`;
    case 'forget':
      return `will be removed from the state ${alarming('but will not be destroyed')}`;
    case 'delete-then-create':
    case 'create-then-delete':
      if (reason === 'replace_because_tainted') return `is tainted, so it must be ${alarming('replaced')}`;
      if (reason === 'replace_by_request') return `will be ${alarming('replaced')}, as requested`;
      if (reason === 'replace_by_triggers')
        return `will be ${alarming('replaced')} due to changes in replace_triggered_by`;
      return `must be ${alarming('replaced')}`;
  }
}

export function cause({ reason, address, previousAddress }: Change): string | undefined {
  switch (reason) {
    case 'read_because_config_unknown':
      return 'config refers to values not yet known';
    case 'read_because_dependency_pending':
      return 'depends on a resource or a module with changes pending';
    case 'read_because_check_nested':
      return 'config will be reloaded to verify a check block';
    case 'delete_because_no_resource_config':
      return `because ${resourceText(address)} is not in configuration`;
    case 'delete_because_no_module':
      return `because ${moduleText(address.module)} is not in configuration`;
    case 'delete_because_no_move_target':
      return `because ${previousAddress?.text} was moved to ${address.text}, which is not in configuration`;
    case 'delete_because_count_index':
      return `because index ${keyText(address.key)} is out of range for count`;
    case 'delete_because_each_key':
      return `because key ${keyText(address.key)} is not in for_each map`;
    case 'delete_because_enabled_false':
      return 'because enabled is false';
    case 'delete_because_wrong_repetition':
      if (address.key === undefined) return 'because resource uses count or for_each';
      return `because resource does not use ${typeof address.key === 'number' ? 'count' : 'for_each'}`;
    default:
      return undefined;
  }
}

function heading(change: Change, isDrift: boolean, style: Style): string {
  const { action, previousAddress, importId, deposed } = change;
  const name = printable(objectKey(change));
  const onlyMoved = action === 'no-op' && previousAddress !== undefined;
  const notes = [
    action !== 'forget' && cause(change),
    deposed !== undefined && 'left over from a partially-failed replacement of this instance',
    previousAddress && !onlyMoved && `moved from ${previousAddress.text}`,
    importId !== undefined && (action !== 'no-op' || onlyMoved) && `imported from ${quoted(importId)}`,
  ];
  let text = onlyMoved
    ? `${style.bold(`  # ${printable(previousAddress.text)}`)} has moved to ${style.bold(name)}\n`
    : `${style.bold(`  # ${name}`)} ${fate(change, isDrift, style)}\n`;
  for (const note of notes) if (note) text += `  # (${printable(note)})\n`;
  const losesImport = importId !== undefined && action.includes('delete');
  return losesImport ? `${text}  # ${style.yellow('Warning: this will destroy the imported resource')}\n` : text;
}

export function renderChange(
  change: Change,
  schemas: Schemas,
  { style, reveal }: RenderOptions,
  isDrift: boolean,
): string {
  const { address, action, before, after, replacePaths, importId } = change;
  const forgets = action === 'forget';
  const diff = diffObjects(before, forgets ? before : after, schemaOf(address, schemas).block, replacePaths, reveal);
  const layout = { style, symbols: !forgets, showUnchanged: forgets || importId !== undefined, depth: 0 };
  return `${heading(change, isDrift, style)}${actionSymbol(action, style)} ${declaration(address)} ${renderDiff(diff, layout, false)}\n`;
}
