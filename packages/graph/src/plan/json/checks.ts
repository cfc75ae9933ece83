import { compareStrings, type Json } from '@clusterkit/hcl/internal';
import { parseSelector } from '../../address-syntax.ts';
import { moduleText } from '../../address.ts';
import { byAddress } from '../../state/check-format.ts';
import { definedFields, unlessEmpty } from '../../state/fields.ts';
import type { CheckResult } from '../../state/state.ts';

// `output.a`, `check.a` and `var.a` have the form of a resource's address, so one parser reads them all.
export function checksJson(checks: readonly CheckResult[]): Json[] | undefined {
  return unlessEmpty(
    checks.toSorted(byAddress).map(({ kind, address, status, instances }) => {
      const { module, resource } = parseSelector(address);
      const isResource = kind === 'resource';
      return definedFields({
        address: definedFields({
          kind: kind === 'output' ? 'output_value' : kind,
          mode: isResource ? resource?.mode : undefined,
          module: moduleText(module) || undefined,
          name: resource?.name,
          to_display: address,
          type: isResource ? resource?.type : undefined,
        }),
        status,
        instances: unlessEmpty(instances.toSorted(byAddress).map(instanceJson)),
      });
    }),
  );
}

function instanceJson({ address, status, messages }: CheckResult['instances'][number]): Json {
  const { module, key } = parseSelector(address);
  return definedFields({
    address: definedFields({ instance_key: key, module: moduleText(module) || undefined, to_display: address }),
    status,
    problems: unlessEmpty(messages.toSorted(compareStrings).map((message) => ({ message }))),
  });
}
