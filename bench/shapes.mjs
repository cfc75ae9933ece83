// Each shape gives the files of a configuration with about `size` resources, how many it has, and its output. That
// depends on all of them, and is worked out here, so that sizes too large for the peers are checked too.
import { hash } from 'node:crypto';

const resource = (name, ...lines) =>
  `resource "terraform_data" "${name}" {\n${lines.map((line) => `  ${line}\n`).join('')}}\n`;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

function shape({ main, others, added, output, expected }) {
  const files = { 'main.tf': `${main}output "digest" {\n  value = sha256(jsonencode(${output}))\n}\n`, ...others };
  return { files, added, digest: hash('sha256', JSON.stringify(expected)) };
}

function flat(size) {
  return shape({
    main: resource('node', `count = ${size}`, 'input = "node-${count.index}"'),
    added: size,
    output: 'terraform_data.node[*].output',
    expected: times(size, (index) => `node-${index}`),
  });
}

function pairs(size) {
  const count = Math.ceil(size / 2);
  return shape({
    main:
      resource('disk', `count = ${count}`, 'input = "disk-${count.index}"') +
      resource('node', `count = ${count}`, 'input = "${terraform_data.disk[count.index].output}-node"'),
    added: 2 * count,
    output: 'terraform_data.node[*].output',
    expected: times(count, (index) => `disk-${index}-node`),
  });
}

function modules(size) {
  const count = Math.ceil(size / 2);
  const module =
    'variable "name" {\n  type = string\n}\n' +
    resource('disk', 'input = "${var.name}-disk"') +
    resource('machine', 'input = "${terraform_data.disk.output}-machine"') +
    'output "label" {\n  value = terraform_data.machine.output\n}\n';
  return shape({
    main: `module "node" {\n  source = "./node"\n  count  = ${count}\n  name   = "node-\${count.index}"\n}\n`,
    others: { 'node/main.tf': module },
    added: 2 * count,
    output: 'module.node[*].label',
    expected: times(count, (index) => `node-${index}-disk-machine`),
  });
}

function forEach(size) {
  const names = times(size, (index) => `node-${index}`).sort((left, right) => (left < right ? -1 : 1));
  const nodes = names.map((name, index) => [name, { zone: `zone-${index % 3}`, cores: 2 + (index % 7) }]);
  const type = 'map(object({ zone = string, cores = number, labels = optional(map(string), {}) }))';
  return shape({
    main:
      `variable "nodes" {\n  type = ${type}\n}\n` +
      resource('node', 'for_each = var.nodes', 'input    = "${each.value.zone}-${var.nodes[each.key].cores}"'),
    others: { 'terraform.tfvars.json': JSON.stringify({ nodes: Object.fromEntries(nodes) }) },
    added: size,
    output: '[for node in terraform_data.node : node.output]',
    expected: nodes.map(([, { zone, cores }]) => `${zone}-${cores}`),
  });
}

function chain(size) {
  const input = (index) => (index === 0 ? '"start"' : `md5(terraform_data.link${index - 1}.output)`);
  let expected = 'start';
  for (let index = 1; index < size; index++) expected = hash('md5', expected);
  return shape({
    main: times(size, (index) => resource(`link${index}`, `input = ${input(index)}`)).join(''),
    added: size,
    output: `terraform_data.link${size - 1}.output`,
    expected,
  });
}

export const shapes = { one: () => flat(1), pairs, modules, 'for-each': forEach, chain, flat };
