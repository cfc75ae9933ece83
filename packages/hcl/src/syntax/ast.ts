import type { Range } from '../diagnostics/diagnostic.ts';
import type { Traversal, TraversalStep } from '../expression.ts';
import type { Value } from '../values/value.ts';

interface Located {
  readonly range: Range;
}

/** A number, `true`, `false`, `null`, a string with nothing interpolated, or the text between a template's sequences. */
export interface LiteralNode extends Located {
  readonly kind: 'literal';
  readonly value: Value;
}

/** A name and the constant steps after it: `var.servers["a"].0`. */
export interface ReferenceNode extends Located {
  readonly kind: 'reference';
  readonly traversal: Traversal;
}

/** Constant steps after anything but a name: `f().a[0]`. */
export interface AccessNode extends Located {
  readonly kind: 'access';
  readonly target: ExpressionNode;
  readonly steps: readonly TraversalStep[];
}

/** `target[key]`, where the key is not a literal. */
export interface IndexNode extends Located {
  readonly kind: 'index';
  readonly target: ExpressionNode;
  readonly key: ExpressionNode;
  readonly bracketRange: Range;
}

/** `target[*].a` or `target.*.a`. The leftmost leaf of `each` is a `splatItem`. */
export interface SplatNode extends Located {
  readonly kind: 'splat';
  readonly target: ExpressionNode;
  readonly each: ExpressionNode;
}

/** The current element of the nearest splat whose `each` holds this node. */
export interface SplatItemNode extends Located {
  readonly kind: 'splatItem';
}

export interface CallNode extends Located {
  readonly kind: 'call';
  /** With its namespace, such as `provider::time::rfc3339_parse`. */
  readonly name: string;
  readonly nameRange: Range;
  readonly args: readonly ExpressionNode[];
  /** The last argument is followed by `...`. */
  readonly expandFinal: boolean;
}

export type UnaryOperator = '-' | '!';

export interface UnaryNode extends Located {
  readonly kind: 'unary';
  readonly operator: UnaryOperator;
  readonly operand: ExpressionNode;
}

export type BinaryOperator = '||' | '&&' | '==' | '!=' | '<' | '<=' | '>' | '>=' | '+' | '-' | '*' | '/' | '%';

export interface BinaryNode extends Located {
  readonly kind: 'binary';
  readonly operator: BinaryOperator;
  readonly left: ExpressionNode;
  readonly right: ExpressionNode;
}

/** `a ? b : c`, and also `%{ if }`, whose branches always yield strings. */
export interface ConditionalNode extends Located {
  readonly kind: 'conditional';
  readonly condition: ExpressionNode;
  readonly whenTrue: ExpressionNode;
  readonly whenFalse: ExpressionNode;
}

export interface ParenthesesNode extends Located {
  readonly kind: 'parentheses';
  readonly inner: ExpressionNode;
}

export interface TupleNode extends Located {
  readonly kind: 'tuple';
  readonly items: readonly ExpressionNode[];
}

export interface ObjectItem {
  readonly key: ExpressionNode;
  readonly value: ExpressionNode;
}

export interface ObjectNode extends Located {
  readonly kind: 'object';
  readonly items: readonly ObjectItem[];
}

/**
 * An object key without quotes or parentheses. With no steps it yields its own name, `null` and `true` included.
 * With steps (`a.b = 1`) it can only be read statically: evaluating it is an error, because it is ambiguous.
 */
export interface BareKeyNode extends Located {
  readonly kind: 'bareKey';
  readonly traversal: Traversal;
}

/** Builds an object if it has a `key`, and a tuple otherwise. */
export interface ForNode extends Located {
  readonly kind: 'for';
  readonly keyName: string | undefined;
  readonly valueName: string;
  readonly collection: ExpressionNode;
  readonly key: ExpressionNode | undefined;
  readonly value: ExpressionNode;
  readonly condition: ExpressionNode | undefined;
  /** The value is followed by `...`. */
  readonly grouped: boolean;
}

/** Its parts, each converted to a string, joined. Escapes, strip markers and heredoc indentation are already applied. */
export interface TemplateNode extends Located {
  readonly kind: 'template';
  readonly parts: readonly ExpressionNode[];
}

/** `"${inner}"` with nothing around it, which yields the inner value unconverted. */
export interface TemplateWrapNode extends Located {
  readonly kind: 'templateWrap';
  readonly inner: ExpressionNode;
}

/** `%{ for }`: the strings of the tuple that `loop` builds, joined. */
export interface TemplateJoinNode extends Located {
  readonly kind: 'templateJoin';
  readonly loop: ForNode;
}

/** Stands where a syntax error was already reported, and yields an unknown. */
export interface InvalidNode extends Located {
  readonly kind: 'invalid';
}

/** The parser limits the height of a tree, operator chains included, so it is safe to walk one by recursion. */
export type ExpressionNode =
  | LiteralNode
  | ReferenceNode
  | AccessNode
  | IndexNode
  | SplatNode
  | SplatItemNode
  | CallNode
  | UnaryNode
  | BinaryNode
  | ConditionalNode
  | ParenthesesNode
  | TupleNode
  | ObjectNode
  | BareKeyNode
  | ForNode
  | TemplateNode
  | TemplateWrapNode
  | TemplateJoinNode
  | InvalidNode;

export interface AttributeNode extends Located {
  readonly kind: 'attribute';
  readonly name: string;
  readonly nameRange: Range;
  readonly value: ExpressionNode;
}

export interface BlockNode extends Located {
  readonly kind: 'block';
  readonly type: string;
  readonly typeRange: Range;
  readonly labels: readonly string[];
  readonly labelRanges: readonly Range[];
  readonly body: BodyNode;
}

/** A block's body spans its braces; a file's spans the whole text. */
export interface BodyNode extends Located {
  readonly kind: 'body';
  /** In source order. Attribute names are distinct. */
  readonly items: readonly (AttributeNode | BlockNode)[];
}

export interface CommentNode extends Located {
  readonly kind: 'comment';
  /** With its markers, without the line end. */
  readonly text: string;
}

export interface FileNode extends Located {
  readonly kind: 'file';
  readonly body: BodyNode;
  /** Every comment of the file, in source order. */
  readonly comments: readonly CommentNode[];
}
