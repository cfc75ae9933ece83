/**
 * What a JSON string means: a template, plain text, or code that is never evaluated, such as a type or an address.
 */
export type StringReading = 'template' | 'text' | 'code';

/**
 * What JSON syntax leaves to the application. A path is the types of the enclosing blocks, without their labels,
 * then a name, then any object keys beneath it.
 */
export interface Dialect {
  /** The names of the labels if the path is a block type; undefined if it is an attribute. */
  labelsAt(path: readonly string[]): readonly string[] | undefined;
  readingAt(path: readonly string[]): StringReading;
}

const TERRAFORM_BLOCKS: readonly (readonly [RegExp, readonly string[]])[] = [
  [/^(resource|data|ephemeral|check\.data)$/, ['type', 'name']],
  [/^(variable|output|module|provider|check)$/, ['name']],
  [/^(terraform|locals|moved|import|removed)$/, []],
  [/^terraform\.(backend|provider_meta)$/, ['type']],
  [/^terraform\.(required_providers|cloud|cloud\.workspaces)$/, []],
  [/^(variable\.validation|output\.precondition|check\.assert)$/, []],
  [/^(resource|data|ephemeral|module|removed)\.lifecycle(\.(pre|post)condition)?$/, []],
  [/^(resource|removed)\.provisioner$/, ['type']],
  [/^(resource|removed)(\.provisioner)?\.connection$/, []],
  [/^(resource|data|ephemeral|provider|check\.data)\.(.+\.)?dynamic$/, ['type']],
  [/\.dynamic\.content$/, []],
];

const TERRAFORM_CODE: readonly RegExp[] = [
  /^(resource|data|ephemeral|check\.data)\.(provider|depends_on)$/,
  /^(module|output)\.depends_on$|^module\.providers(\.|$)/,
  /^resource\.lifecycle\.(ignore_changes|replace_triggered_by)$/,
  /^(resource|removed)\.provisioner\.(when|on_failure)$/,
  /^(moved|removed|import)\.(from|to|provider)$/,
  /^variable\.type$|\.dynamic\.iterator$/,
  /^terraform\.(experiments|required_providers\.[^.]+\.configuration_aliases)$/,
];

const TERRAFORM_TEXT = /^(variable\.(default|description)|output\.description|terraform\.required_\w+)(\.|$)/;

/** Terraform's own blocks. It does not know the nested blocks that providers define. */
export const terraformDialect: Dialect = {
  labelsAt(path) {
    const dotted = path.join('.');
    return TERRAFORM_BLOCKS.find(([pattern]) => pattern.test(dotted))?.[1];
  },
  readingAt(path) {
    const dotted = path.join('.');
    if (TERRAFORM_CODE.some((pattern) => pattern.test(dotted))) return 'code';
    return TERRAFORM_TEXT.test(dotted) ? 'text' : 'template';
  },
};

/** Attributes with constant values, as in `.tfvars` files. */
export const valuesDialect: Dialect = { labelsAt: () => undefined, readingAt: () => 'text' };
