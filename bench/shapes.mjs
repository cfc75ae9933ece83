// Each shape gives the files of a configuration with about `size` resources, how many it has, and its output. That
// depends on all of them, and is worked out here, so that sizes too large for the peers are checked too.
import { hash } from 'node:crypto';

const block = (type, name, ...lines) =>
  `resource "${type}" "${name}" {\n${lines.map((line) => `  ${line}\n`).join('')}}\n`;
const resource = (name, ...lines) => block('terraform_data', name, ...lines);
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

function shape({ main, others, added, output, expected, usesPlugins = false }) {
  const files = { 'main.tf': `${main}output "digest" {\n  value = sha256(jsonencode(${output}))\n}\n`, ...others };
  return { files, added, usesPlugins, digest: hash('sha256', JSON.stringify(expected)) };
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
      resource('disk', `count = ${count}`, 'input = format("disk-%04d", count.index)') +
      resource(
        'node',
        `count = ${count}`,
        'input = upper(terraform_data.disk[count.index].output)',
        'triggers_replace = terraform_data.disk[count.index].id',
      ),
    added: 2 * count,
    output: 'terraform_data.node[*].output',
    expected: times(count, (index) => `DISK-${String(index).padStart(4, '0')}`),
  });
}

function modules(size) {
  const count = Math.ceil(size / 4);
  const module =
    'variable "name" {\n  type = string\n}\nlocals {\n  roles = ["boot", "data", "log"]\n}\n' +
    resource('disk', 'count = length(local.roles)', 'input = "${var.name}-${local.roles[count.index]}"') +
    resource('machine', 'input = join("+", terraform_data.disk[*].output)') +
    'output "label" {\n  value = terraform_data.machine.output\n}\n';
  return shape({
    main: `module "node" {\n  source = "./node"\n  count  = ${count}\n  name   = "n\${count.index}"\n}\n`,
    others: { 'node/main.tf': module },
    added: 4 * count,
    output: 'module.node[*].label',
    expected: times(count, (index) => `n${index}-boot+n${index}-data+n${index}-log`),
  });
}

function forEach(size) {
  const hosts = times(Math.ceil(size / 2), (index) => ({
    name: `host-${String(index).padStart(5, '0')}`,
    rack: index % 12,
  }));
  const type = 'map(object({ rack = number, roles = list(string), port = optional(number, 22) }))';
  const lines = hosts.map(({ name, rack }) => `  ${name} = { rack = ${rack}, roles = ["etcd", "worker"] }\n`);
  return shape({
    main:
      `variable "hosts" {\n  type = ${type}\n}\n` +
      resource('address', 'for_each = var.hosts', 'input = "${each.key}.rack${each.value.rack}"') +
      resource(
        'login',
        'for_each = var.hosts',
        'input = "${terraform_data.address[each.key].output}:${each.value.port}"',
      ),
    others: { 'terraform.tfvars': `hosts = {\n${lines.join('')}}\n` },
    added: 2 * hosts.length,
    output: '[for login in terraform_data.login : login.output]',
    expected: hosts.map(({ name, rack }) => `${name}.rack${rack}:22`),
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

/** The keys are random, so the output is what the certificates were issued for. */
function keys(size) {
  const count = Math.ceil(size / 4);
  const each = (type, ...lines) => block(type, 'node', `count = ${count}`, ...lines);
  const key = ['algorithm = "ECDSA"', 'ecdsa_curve = "P256"'];
  const main = [
    block('tls_private_key', 'ca', ...key),
    block(
      'tls_self_signed_cert',
      'ca',
      'private_key_pem = tls_private_key.ca.private_key_pem',
      'is_ca_certificate = true',
      'validity_period_hours = 8760',
      'allowed_uses = ["cert_signing"]',
      'subject { common_name = "ca" }',
    ),
    each('tls_private_key', ...key),
    each(
      'tls_cert_request',
      'private_key_pem = tls_private_key.node[count.index].private_key_pem',
      'dns_names = ["node-${count.index}.example.com"]',
      'subject { common_name = "node-${count.index}" }',
    ),
    each(
      'tls_locally_signed_cert',
      'cert_request_pem = tls_cert_request.node[count.index].cert_request_pem',
      'ca_private_key_pem = tls_private_key.ca.private_key_pem',
      'ca_cert_pem = tls_self_signed_cert.ca.cert_pem',
      'validity_period_hours = 720',
      'allowed_uses = ["server_auth"]',
    ),
    each(
      'local_file',
      'filename = "certificates/${count.index}.pem"',
      'content = tls_locally_signed_cert.node[count.index].cert_pem',
    ),
  ];
  return shape({
    main: main.join(''),
    added: 4 * count + 2,
    usesPlugins: true,
    output:
      '[for index, file in local_file.node : [tls_cert_request.node[index].dns_names[0], substr(file.content, 0, 27)]]',
    expected: times(count, (index) => [`node-${index}.example.com`, '-----BEGIN CERTIFICATE-----']),
  });
}

export const shapes = { pairs, modules, 'for-each': forEach, chain, flat, keys };
