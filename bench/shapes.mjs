// Each shape gives the files of a configuration with about `size` resources. Its output depends on all of them.

const digest = (expression) => `output "digest" {\n  value = sha256(jsonencode(${expression}))\n}\n`;
const resource = (name, ...lines) =>
  `resource "terraform_data" "${name}" {\n${lines.map((line) => `  ${line}\n`).join('')}}\n`;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

const flat = (size) => ({
  'main.tf':
    resource('node', `count = ${size}`, 'input = "node-${count.index}"') + digest('terraform_data.node[*].output'),
});

export const shapes = {
  one: () => flat(1),

  pairs(size) {
    const count = `count = ${Math.ceil(size / 2)}`;
    return {
      'main.tf':
        resource('disk', count, 'input = "disk-${count.index}"') +
        resource('node', count, 'input = "${terraform_data.disk[count.index].output}-node"') +
        digest('terraform_data.node[*].output'),
    };
  },

  modules: (size) => ({
    'main.tf':
      `module "node" {\n  source = "./node"\n  count  = ${Math.ceil(size / 2)}\n  name   = "node-\${count.index}"\n}\n` +
      digest('module.node[*].label'),
    'node/main.tf':
      'variable "name" {\n  type = string\n}\n' +
      resource('disk', 'input = "${var.name}-disk"') +
      resource('machine', 'input = "${terraform_data.disk.output}-machine"') +
      'output "label" {\n  value = terraform_data.machine.output\n}\n',
  }),

  'for-each'(size) {
    const nodes = times(size, (index) => [`node-${index}`, { zone: `zone-${index % 3}`, cores: 2 + (index % 7) }]);
    const type = 'map(object({ zone = string, cores = number, labels = optional(map(string), {}) }))';
    return {
      'terraform.tfvars.json': JSON.stringify({ nodes: Object.fromEntries(nodes) }),
      'main.tf':
        `variable "nodes" {\n  type = ${type}\n}\n` +
        resource('node', 'for_each = var.nodes', 'input    = "${each.value.zone}-${var.nodes[each.key].cores}"') +
        digest('{ for name, node in terraform_data.node : name => node.output }'),
    };
  },

  chain(size) {
    const link = (index) =>
      resource(`link${index}`, `input = ${index === 0 ? '"start"' : `md5(terraform_data.link${index - 1}.output)`}`);
    return { 'main.tf': times(size, link).join('') + digest(`terraform_data.link${size - 1}.output`) };
  },

  flat,
};
