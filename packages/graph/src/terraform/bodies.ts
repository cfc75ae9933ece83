import type { Attribute, Body, BodyContent, BodyShape, Diagnostics, Range } from '@clusterkit/hcl';
import { generatedType } from '../schema/binding.ts';

export function emptyBody(range: Range): Body {
  const content = (shape: BodyShape, diagnostics: Diagnostics): BodyContent =>
    requireArguments({ attributes: new Map(), blocks: [] }, shape, range, diagnostics);
  const body: Body = {
    range,
    content,
    partialContent: (shape, diagnostics) => ({ ...content(shape, diagnostics), rest: body }),
    justAttributes: () => new Map(),
  };
  return body;
}

function requireArguments(content: BodyContent, shape: BodyShape, range: Range, diagnostics: Diagnostics): BodyContent {
  for (const name of shape.required ?? []) {
    if (content.attributes.has(name)) continue;
    const detail = `The argument "${name}" is required, but no definition was found.`;
    diagnostics.error('missing-argument', 'Missing required argument', detail, range);
  }
  return content;
}

type Combine = (first: BodyContent, second: BodyContent, diagnostics: Diagnostics) => BodyContent;

function combinedBody(first: Body, second: Body, combine: Combine): Body {
  const { range } = first;
  // Either body may supply a required argument.
  const lenient = (shape: BodyShape): BodyShape => ({ ...shape, required: [] });
  return {
    range,
    content(shape, diagnostics) {
      const a = first.content(lenient(shape), diagnostics);
      const b = second.content(lenient(shape), diagnostics);
      return requireArguments(combine(a, b, diagnostics), shape, range, diagnostics);
    },
    partialContent(shape, diagnostics) {
      const a = first.partialContent(lenient(shape), diagnostics);
      const b = second.partialContent(lenient(shape), diagnostics);
      const content = requireArguments(combine(a, b, diagnostics), shape, range, diagnostics);
      return { ...content, rest: combinedBody(a.rest, b.rest, combine) };
    },
    justAttributes(diagnostics) {
      const read = (body: Body): BodyContent => ({ attributes: body.justAttributes(diagnostics), blocks: [] });
      return combine(read(first), read(second), diagnostics).attributes;
    },
  };
}

/** An argument of `override` replaces the base's, and its blocks replace all of the base's blocks of that type. */
export function overlayContent(base: BodyContent, override: BodyContent): BodyContent {
  const replaced = new Set(override.blocks.map(generatedType));
  return {
    attributes: new Map([...base.attributes, ...override.attributes]),
    blocks: [...base.blocks.filter((block) => !replaced.has(generatedType(block))), ...override.blocks],
  };
}

/** Lays one body over another, by the rules of override files. */
export function mergeBodies(base: Body, override: Body): Body {
  return combinedBody(base, override, overlayContent);
}

/** Reads two bodies as one, in which no argument may be set twice. */
export function joinBodies(first: Body, second: Body): Body {
  return combinedBody(first, second, (a, b, diagnostics) => {
    const attributes = new Map<string, Attribute>(a.attributes);
    for (const [name, attribute] of b.attributes) {
      if (attributes.has(name)) {
        const detail = `"${name}" is set both inside and outside the "_" block. Remove one.`;
        diagnostics.error('duplicate-argument', 'Duplicate argument', detail, attribute.nameRange);
      }
      attributes.set(name, attribute);
    }
    return { attributes, blocks: [...a.blocks, ...b.blocks] };
  });
}
