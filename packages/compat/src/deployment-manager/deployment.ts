import type { Diagnostic, Json, JsonObject, Range } from '@clusterkit/hcl';

export interface ExpandOptions {
  /** A configuration, or a `.jinja` or `.py` template, relative to `directory`. */
  readonly file: string;
  readonly directory: string;
  readonly deployment: string;
  readonly project: string;
  /** `env["project_number"]`. Without it, a template that prints it is an error. */
  readonly projectNumber?: string;
  /** `env["username"]`. Without it, a template that prints it is an error. */
  readonly username?: string;
  /** `env["current_time"]`, in seconds since 1970. Keep it between runs, or a template that uses it never settles. */
  readonly currentTime: number;
  /** For a template given as `file`, in gcloud's form: `key:value,key:value`, with each value in YAML. */
  readonly properties?: readonly string[];
  /** Python templates are code, so they are refused unless this is given. */
  readonly python?: { readonly program: string; readonly env: Readonly<Record<string, string | undefined>> };
  readonly signal?: AbortSignal;
  readonly onWarning?: (warning: Diagnostic) => void;
}

/** One `$(ref.NAME.PATH)`. */
export interface Reference {
  readonly name: string;
  /** JSONPath, without the leading `$.`. */
  readonly path: string;
  /** Where it lies in its string, end exclusive. */
  readonly start: number;
  readonly end: number;
}

export interface DeploymentResource {
  /** Unique in the deployment. */
  readonly name: string;
  /** The resource's `type`, or its `action`. */
  readonly type: string;
  readonly isAction: boolean;
  /** Strings may hold references, all of them to other entries of `resources`. */
  readonly properties: JsonObject;
  /** As written, such as `runtimePolicy`. */
  readonly metadata: JsonObject | undefined;
  readonly accessControl: JsonObject | undefined;
  /** `metadata.dependsOn`, with each template instance replaced by the resources that it made. */
  readonly dependsOn: readonly string[];
  /** The resources that references in this one name. */
  readonly references: readonly string[];
  /** The line of its `name`, in the configuration or in the Jinja template that wrote it. */
  readonly range: Range;
  /** The line of a property, or of its nearest parent that has one. */
  rangeOf(path: readonly (string | number)[]): Range;
}

export interface DeploymentOutput {
  readonly name: string;
  /** Strings may hold references, as in a resource's properties. */
  readonly value: Json;
  readonly references: readonly string[];
  readonly range: Range;
}

/** Flat, with no dangling reference and no cycle. */
export interface Deployment {
  readonly resources: readonly DeploymentResource[];
  readonly outputs: readonly DeploymentOutput[];
  /** The values of templates' properties that are named like secrets. A template may have put them anywhere. */
  readonly secrets?: readonly string[];
  /** The text of every file that was read, by its path from `directory`. */
  readonly files: ReadonlyMap<string, string>;
}
