/**
 * The part of plugin protocol 5 that is used. Only field numbers and kinds go over the wire, so the names are ours,
 * and calls of one layout share a message. A call `X` sends `XRequest` and gets `XReply`.
 */
export const DECLARATIONS = `
syntax = "proto3";
message Packed { bytes msgpack = 1; bytes json = 2; }
message Stored { bytes json = 1; }
message Step { oneof by { string name = 1; string key = 2; int64 index = 3; } }
message Path { repeated Step steps = 1; }
message Problem { int32 severity = 1; string summary = 2; string detail = 3; Path path = 4; }
message Abilities { bool writeOnly = 2; }

message Attribute {
  string name = 1; bytes type = 2; string description = 3; bool required = 4; bool optional = 5; bool computed = 6;
  bool sensitive = 7; bool writeOnly = 10;
}
message Child { string name = 1; Block block = 2; int32 nesting = 3; int64 minItems = 4; int64 maxItems = 5; }
message Block { repeated Attribute attributes = 2; repeated Child children = 3; }
message Schema { int64 version = 1; Block block = 2; }
message Offers { bool move = 3; }

message SchemasRequest {}
message SchemasReply {
  Schema provider = 1; map<string, Schema> managed = 2; map<string, Schema> data = 3; repeated Problem problems = 4;
  Schema meta = 5; Offers offers = 6; map<string, Schema> ephemeral = 8;
}
message CheckProviderRequest { Packed config = 1; }
message CheckProviderReply { repeated Problem problems = 2; }
message CheckRequest { string type = 1; Packed config = 2; Abilities abilities = 3; }
message CheckReply { repeated Problem problems = 1; }
message ConfigureRequest { string version = 1; Packed config = 2; Abilities abilities = 3; }
message ConfigureReply { repeated Problem problems = 1; }
message UpgradeRequest { string type = 1; int64 version = 2; Stored stored = 3; }
message UpgradeReply { Packed value = 1; repeated Problem problems = 2; }
message MoveRequest {
  string provider = 1; string fromType = 2; int64 version = 3; Stored stored = 4; string type = 5; bytes private = 6;
}
message MoveReply { Packed value = 1; repeated Problem problems = 2; bytes private = 3; }
message ReadRequest { string type = 1; Packed current = 2; bytes private = 3; Packed meta = 4; }
message ReadReply { Packed value = 1; repeated Problem problems = 2; bytes private = 3; }
message PlanRequest {
  string type = 1; Packed prior = 2; Packed proposed = 3; Packed config = 4; bytes private = 5; Packed meta = 6;
}
message PlanReply {
  Packed value = 1; repeated Path requiresReplace = 2; bytes private = 3; repeated Problem problems = 4; bool lenient = 5;
}
message ApplyRequest {
  string type = 1; Packed prior = 2; Packed planned = 3; Packed config = 4; bytes private = 5; Packed meta = 6;
}
message ApplyReply { Packed value = 1; bytes private = 2; repeated Problem problems = 3; bool lenient = 4; }
message Imported { string type = 1; Packed value = 2; bytes private = 3; }
message ImportRequest { string type = 1; string id = 2; }
message ImportReply { repeated Imported objects = 1; repeated Problem problems = 2; }
message ReadDataRequest { string type = 1; Packed config = 2; Packed meta = 3; }
message ReadDataReply { Packed value = 1; repeated Problem problems = 2; }
message OpenRequest { string type = 1; Packed config = 2; }
message OpenReply { repeated Problem problems = 1; bytes renewAt = 2; Packed value = 3; bytes private = 4; }
message CloseRequest { string type = 1; bytes private = 2; }
message CloseReply { repeated Problem problems = 1; }
`;

/** The messages of each remote procedure. */
export const PROCEDURES = {
  GetSchema: 'Schemas',
  PrepareProviderConfig: 'CheckProvider',
  ValidateResourceTypeConfig: 'Check',
  ValidateDataSourceConfig: 'Check',
  ValidateEphemeralResourceConfig: 'Check',
  Configure: 'Configure',
  UpgradeResourceState: 'Upgrade',
  MoveResourceState: 'Move',
  ReadResource: 'Read',
  PlanResourceChange: 'Plan',
  ApplyResourceChange: 'Apply',
  ImportResourceState: 'Import',
  ReadDataSource: 'ReadData',
  OpenEphemeralResource: 'Open',
  CloseEphemeralResource: 'Close',
} as const;

export type Procedure = keyof typeof PROCEDURES;

// What replies decode to. The wire leaves out every field that has its default.

export interface Packed {
  readonly msgpack?: Uint8Array;
  readonly json?: Uint8Array;
}

export interface WirePath {
  readonly steps?: readonly { readonly name?: string; readonly key?: string; readonly index?: number }[];
}

export interface WireProblem {
  /** 2 is a warning. */
  readonly severity?: number;
  readonly summary?: string;
  readonly detail?: string;
  readonly path?: WirePath;
}

export interface WireAttribute {
  readonly name: string;
  readonly type: Uint8Array;
  readonly description?: string;
  readonly required?: boolean;
  readonly optional?: boolean;
  readonly computed?: boolean;
  readonly sensitive?: boolean;
  readonly writeOnly?: boolean;
}

export interface WireChild {
  readonly name: string;
  readonly block?: WireBlock;
  readonly nesting?: number;
  readonly minItems?: number;
  readonly maxItems?: number;
}

export interface WireBlock {
  readonly attributes?: readonly WireAttribute[];
  readonly children?: readonly WireChild[];
}

export interface WireSchema {
  readonly version?: number;
  readonly block?: WireBlock;
}

export interface WireObject {
  readonly value?: Packed;
  readonly private?: Uint8Array;
}

/** The fields of all replies, of which each has a few. */
export interface Reply extends WireObject {
  readonly problems?: readonly WireProblem[];
  readonly requiresReplace?: readonly WirePath[];
  readonly lenient?: boolean;
  readonly objects?: readonly (WireObject & { readonly type: string })[];
  readonly renewAt?: Uint8Array;
  readonly provider?: WireSchema;
  readonly meta?: WireSchema;
  readonly offers?: { readonly move?: boolean };
  readonly managed?: Readonly<Record<string, WireSchema>>;
  readonly data?: Readonly<Record<string, WireSchema>>;
  readonly ephemeral?: Readonly<Record<string, WireSchema>>;
}
