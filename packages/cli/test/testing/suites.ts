// Test suites with the outcome that OpenTofu gives them. The lab test holds these outcomes to the real program.
export interface Suite {
  readonly files: Record<string, string>;
  readonly args?: string[];
  readonly env?: Record<string, string>;
  /** `file/run status`, in order. */
  readonly runs: string[];
  readonly code: number;
  readonly left?: string[];
  /** What destroy-time provisioners wrote to order.log. */
  readonly log?: string;
}

const holds = (...conditions: string[]) =>
  conditions.map((condition) => `assert {\ncondition = ${condition}\nerror_message = "no"\n}`).join('\n');
const run = (name: string, ...lines: string[]) => `run "${name}" {\n${lines.join('\n')}\n}\n`;
const planned = (name: string, ...lines: string[]) => run(name, 'command = plan', ...lines);
const logged = (name: string) => `resource "terraform_data" "${name}" {
  provisioner "local-exec" {
    when    = destroy
    command = "echo ${name} >> order.log"
  }
}`;

const echo = `variable "name" { default = "default" }
variable "list" {
  type    = list(string)
  default = []
}
locals { upper = upper(var.name) }
resource "terraform_data" "a" { input = var.name }
resource "terraform_data" "b" {}
output "name" { value = terraform_data.a.output }
output "id" { value = terraform_data.a.id }
output "list" { value = var.list }`;

const guarded = `variable "n" {
  default = 1
  validation {
    condition     = var.n > 0
    error_message = "n"
  }
}
resource "terraform_data" "a" {
  count = 2
  input = var.n
  lifecycle {
    precondition {
      condition     = var.n != 2
      error_message = "pre"
    }
    postcondition {
      condition     = self.output != 3
      error_message = "post"
    }
  }
}
output "o" {
  value = var.n
  precondition {
    condition     = var.n != 4
    error_message = "output"
  }
}
check "c" {
  assert {
    condition     = var.n != 5
    error_message = "check"
  }
}`;
const n = (value: number, expected = '') => `variables { n = ${value} }\nexpect_failures = [${expected}]`;

const mocked = `resource "local_file" "f" {
  filename = "never.txt"
  content  = "x"
}
resource "random_integer" "i" {
  count = 2
  min   = 1
  max   = 9
}
data "local_file" "d" { filename = "absent.txt" }
module "m" { source = "./m" }`;
const child = `resource "random_integer" "inner" {
  min = 7
  max = 7
}
output "a" { value = random_integer.inner.result }
output "b" { value = "b" }`;
const override = (kind: string, target: string, values: string) =>
  `override_${kind} {\ntarget = ${target}\n${kind === 'module' ? 'outputs' : 'values'} = ${values}\n}\n`;

export const suites: Record<string, Suite> = {
  'runs, assertions and plan options': {
    files: {
      'main.tf': echo,
      'a.tftest.hcl':
        'variables {\nname = "file"\nextra = 1\n}\n' +
        planned('plan', holds('local.upper == "FILE"', 'terraform_data.a.input == "file"', 'var.extra == 1')) +
        run('first', 'variables { name = upper("run") }', holds('output.name == "RUN"')) +
        run('second', 'variables { name = "${run.first.name}2" }', holds('output.name == "RUN2"')) +
        run('fails', holds('output.name == "other"', 'var.name == "file"')) +
        run(
          'replace',
          'variables { name = run.fails.id }',
          'plan_options { replace = [terraform_data.a] }',
          holds('output.id != var.name'),
        ) +
        run('refresh', 'plan_options { mode = refresh-only }', holds('terraform_data.a.input != "file"')) +
        run('target', 'plan_options { target = [terraform_data.b] }', holds('terraform_data.b.id != ""')),
      'b.tftest.hcl':
        planned('null', holds('output.id == null')) +
        planned('unknown', holds('terraform_data.a.id != ""')) +
        run('skipped'),
      'c.tftest.hcl': planned('absent', holds('local.absent')),
      'd.tftest.hcl':
        'variables { list = ["a"] }\n' +
        planned('written', holds('var.list == ["a"]')) +
        planned('converted', holds('output.list == tolist(["a"])')),
      'e.tftest.hcl': '',
    },
    runs: [
      ...['plan pass', 'first pass', 'second pass', 'fails fail', 'replace pass', 'refresh pass', 'target pass'].map(
        (each) => `a.tftest.hcl/${each}`,
      ),
      'b.tftest.hcl/null pass',
      'b.tftest.hcl/unknown error',
      'b.tftest.hcl/skipped skip',
      'c.tftest.hcl/absent error',
      'd.tftest.hcl/written pass',
      'd.tftest.hcl/converted pass',
    ],
    code: 1,
  },
  'expected failures': {
    files: {
      'main.tf': guarded,
      'a.tftest.hcl':
        planned('variable', n(0, 'var.n')) +
        planned('precondition', n(2, 'terraform_data.a')) +
        planned('instances', n(2, 'terraform_data.a[0], terraform_data.a[1]')) +
        planned('output', n(4, 'output.o')) +
        planned('check', n(5, 'check.c')) +
        run('applied_check', n(5, 'check.c')) +
        run('postcondition', n(3, 'terraform_data.a')),
      'b.tftest.hcl': planned('missing', n(1, 'var.n')),
      'c.tftest.hcl': run('too_early', n(0, 'var.n')),
      'd.tftest.hcl': run('unexpected_check', n(5)),
      'e.tftest.hcl': planned('one_instance', n(2, 'terraform_data.a[0]')),
    },
    runs: [
      ...['variable', 'precondition', 'instances', 'output', 'check', 'applied_check', 'postcondition'].map(
        (each) => `a.tftest.hcl/${each} pass`,
      ),
      'b.tftest.hcl/missing error',
      'c.tftest.hcl/too_early error',
      'd.tftest.hcl/unexpected_check error',
      'e.tftest.hcl/one_instance error',
    ],
    code: 1,
  },
  'mocks and overrides': {
    files: {
      'main.tf': mocked,
      'm/main.tf': child,
      'a.tftest.hcl':
        `mock_provider "local" {
          mock_resource "local_file" { defaults = { id = "mocked" } }
          mock_data "local_file" { defaults = { content = "read" } }
        }
        mock_provider "random" {
          ${override('resource', 'random_integer.i', '{ result = 4 }')}
        }\n` +
        planned('plan', holds('local_file.f.id == "mocked"', 'local_file.f.content_md5 != ""', 'module.m.a == 0')) +
        run(
          'apply',
          holds(
            'data.local_file.d.content == "read"',
            'random_integer.i[1].result == 4',
            '!fileexists(local_file.f.filename)',
          ),
        ) +
        run(
          'data',
          override('data', 'data.local_file.d', '{ content = "other" }'),
          holds('data.local_file.d.content == "other"'),
        ) +
        run('module', override('module', 'module.m', '{ a = 5 }'), holds('module.m.a == 5', 'module.m.b == null')),
      'b.tftest.hcl':
        'mock_provider "local" { alias = "fake" }\n' +
        override('resource', 'random_integer.i', '{ result = "40" }') +
        run(
          'passed',
          'providers = { local = local.fake }',
          holds('random_integer.i[0].result == 40', 'module.m.a == 7'),
        ),
      'c.tftest.hcl':
        'mock_provider "local" {}\n' + planned('configured', override('resource', 'local_file.f', '{ content = "y" }')),
      'd.tftest.hcl': 'mock_provider "local" {}\n' + planned('no_target', override('resource', 'local_file.g', '{}')),
      'e.tftest.hcl':
        'mock_provider "local" {}\n' + planned('no_attribute', override('resource', 'local_file.f', '{ idd = "y" }')),
    },
    runs: [
      ...['plan', 'apply', 'data', 'module'].map((each) => `a.tftest.hcl/${each} pass`),
      'b.tftest.hcl/passed pass',
      'c.tftest.hcl/configured error',
      'd.tftest.hcl/no_target error',
      'e.tftest.hcl/no_attribute error',
    ],
    code: 1,
  },
  'modules, and the order of clean-up': {
    files: {
      'main.tf': `variable "from" { default = "" }\n${logged('main')}\noutput "from" { value = var.from }`,
      'setup/main.tf': `${logged('setup')}\noutput "at" { value = path.module }`,
      'example/main.tf': `module "root" { source = "../" }\n${logged('example').replace('{', '{\ndepends_on = [module.root]')}`,
      'tests/a.tftest.hcl':
        run('setup', 'module { source = "./setup" }') +
        run('main', 'variables { from = run.setup.at }', holds('output.from == "setup"')) +
        run('example', 'module { source = "./example" }', holds('module.root.from == ""')),
    },
    runs: ['setup', 'main', 'example'].map((each) => `tests/a.tftest.hcl/${each} pass`),
    code: 0,
    log: 'example\nmain\nmain\nsetup\n',
  },
  'files, filters and sources of variables': {
    files: {
      'main.tf': ['a', 'b', 'c', 'd'].map((name) => `variable "${name}" {}`).join('\n'),
      'terraform.tfvars': 'a = "root"\nb = "root"',
      'more.tfvars': 'c = "more"',
      'checks/terraform.tfvars': 'b = "checks"',
      'checks/a.tftest.hcl': run('hidden'),
      'checks/a.tofutest.hcl': planned(
        'values',
        'variables { d = "${var.free}-${var.e}" }',
        holds('[var.a, var.b, var.c, var.d] == ["flag", "checks", "more", "free-env"]'),
      ),
      'checks/b.tftest.json': JSON.stringify({
        variables: { d: 'json' },
        run: { json: { command: 'plan', assert: [{ condition: '${var.d == "json"}', error_message: 'no' }] } },
      }),
      'checks/c.tftest.hcl': run('filtered'),
      'tests/d.tftest.hcl': 'not read',
    },
    args: [
      '-test-directory=checks',
      '-var=a=flag',
      '-var=b=flag',
      '-var=free=free',
      '-var-file=more.tfvars',
      ...['a.tftest.hcl', 'a.tofutest.hcl', 'b.tftest.json'].map((name) => `-filter=checks/${name}`),
    ],
    env: { TF_VAR_e: 'env' },
    runs: ['checks/a.tofutest.hcl/values pass', 'checks/b.tftest.json/json pass'],
    code: 0,
  },
  'a clean-up that fails': {
    files: {
      'main.tf': `${logged('stuck').replace('echo stuck', 'false')}\n${logged('gone').replace('{', '{\ninput = terraform_data.stuck.id')}`,
      'a.tftest.hcl': run('apply'),
    },
    runs: ['a.tftest.hcl/apply pass'],
    code: 0,
    left: ['terraform_data.stuck'],
    log: 'gone\n',
  },
};

/** The part of a `-json` stream that both programs must agree on. */
export function outcomeOf(stream: string) {
  const events = stream
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const of = (type: string) => events.filter((event) => event.type === type).map((event) => event[type]);
  return {
    runs: of('test_run').map(({ path, run: name, status }) => `${path}/${name} ${status}`),
    left: of('test_cleanup').flatMap((cleanup) =>
      cleanup.failed_resources.map(({ instance }: { instance: string }) => instance),
    ),
    files: of('test_file'),
    abstract: of('test_abstract'),
    summary: of('test_summary'),
  };
}
