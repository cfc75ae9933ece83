export type ProtocolVersion = 5 | 6;

/**
 * The parts of plugin protocols 5 and 6 that are used. Only field numbers and kinds go over the wire, so the names are
 * ours, and calls of one layout share a message. A call `X` sends `XRequest` and gets `XReply`. The schemas of types
 * are declared as bytes, so that each is decoded only if it is used.
 */
export const declarations = (version: ProtocolVersion): string => `
syntax = "proto3";
message Packed { bytes msgpack = 1; bytes json = 2; }
message Stored { bytes json = 1; }
message Identity { Packed value = 1; }
message Moment { int64 seconds = 1; int32 nanos = 2; }
message Step { oneof by { string name = 1; string key = 2; int64 index = 3; } }
message Path { repeated Step steps = 1; }
message Problem { int32 severity = 1; string summary = 2; string detail = 3; Path path = 4; }
message Abilities { bool writeOnly = 2; }

message Attribute {
  string name = 1; bytes type = 2; bool required = 4; bool optional = 5; bool computed = 6; bool sensitive = 7;
  ${version === 5 ? 'bool writeOnly = 10;' : 'Inside inside = 10; bool writeOnly = 11;'}
}
message Inside { repeated Attribute attributes = 1; int32 nesting = 3; }
message Child { string name = 1; Block block = 2; int32 nesting = 3; int64 minItems = 4; int64 maxItems = 5; }
message Block { repeated Attribute attributes = 2; repeated Child children = 3; }
message Schema { int64 version = 1; Block block = 2; }
message Member { string name = 1; bytes type = 2; }
message IdentitySchema { int64 version = 1; repeated Member members = 2; }
message Parameter { string name = 1; bytes type = 2; bool allowNull = 3; bool allowUnknown = 4; }
message Result { bytes type = 1; }
message Signature { repeated Parameter parameters = 1; Parameter variadic = 2; Result result = 3; }
message Offers { bool planDelete = 1; bool schemaOptional = 2; bool move = 3; }
message Entry { string name = 1; bytes content = 2; }

message SchemasRequest {}
message SchemasReply {
  Schema provider = 1; repeated Entry managed = 2; repeated Entry data = 3; repeated Problem problems = 4;
  Schema meta = 5; Offers offers = 6; repeated Entry functions = 7; repeated Entry ephemeral = 8;
}
message IdentitiesRequest {}
message IdentitiesReply { repeated Entry identities = 1; repeated Problem problems = 2; }
message CheckProviderRequest { Packed config = 1; }
message CheckProviderReply { repeated Problem problems = 2; }
message CheckRequest { string type = 1; Packed config = 2; Abilities abilities = 3; }
message CheckReply { repeated Problem problems = 1; }
message ConfigureRequest { string version = 1; Packed config = 2; Abilities abilities = 3; }
message ConfigureReply { repeated Problem problems = 1; }
message UpgradeRequest { string type = 1; int64 version = 2; Stored stored = 3; }
message UpgradeReply { Packed value = 1; repeated Problem problems = 2; }
message UpgradeIdentityRequest { string type = 1; int64 version = 2; Stored stored = 3; }
message UpgradeIdentityReply { Identity identity = 1; repeated Problem problems = 2; }
message MoveRequest {
  string provider = 1; string fromType = 2; int64 version = 3; Stored stored = 4; string type = 5; bytes private = 6;
  Stored identity = 7; int64 identityVersion = 8;
}
message MoveReply { Packed value = 1; repeated Problem problems = 2; bytes private = 3; Identity identity = 4; }
message ReadRequest {
  string type = 1; Packed current = 2; bytes private = 3; Packed meta = 4; Abilities abilities = 5; Identity identity = 6;
}
message ReadReply { Packed value = 1; repeated Problem problems = 2; bytes private = 3; Identity identity = 5; }
message PlanRequest {
  string type = 1; Packed prior = 2; Packed proposed = 3; Packed config = 4; bytes private = 5; Packed meta = 6;
  Abilities abilities = 7; Identity identity = 8;
}
message PlanReply {
  Packed value = 1; repeated Path requiresReplace = 2; bytes private = 3; repeated Problem problems = 4; bool lenient = 5;
  Identity identity = 7;
}
message ApplyRequest {
  string type = 1; Packed prior = 2; Packed planned = 3; Packed config = 4; bytes private = 5; Packed meta = 6;
  Identity identity = 7;
}
message ApplyReply {
  Packed value = 1; bytes private = 2; repeated Problem problems = 3; bool lenient = 4; Identity identity = 5;
}
message Imported { string type = 1; Packed value = 2; bytes private = 3; Identity identity = 4; }
message ImportRequest { string type = 1; string id = 2; Abilities abilities = 3; }
message ImportReply { repeated Imported objects = 1; repeated Problem problems = 2; }
message ReadDataRequest { string type = 1; Packed config = 2; Packed meta = 3; }
message ReadDataReply { Packed value = 1; repeated Problem problems = 2; }
message OpenRequest { string type = 1; Packed config = 2; }
message OpenReply { repeated Problem problems = 1; Moment renewAt = 2; Packed value = 3; bytes private = 4; }
message RenewRequest { string type = 1; bytes private = 2; }
message RenewReply { repeated Problem problems = 1; Moment renewAt = 2; bytes private = 3; }
message CloseRequest { string type = 1; bytes private = 2; }
message CloseReply { repeated Problem problems = 1; }
message Refusal { string text = 1; optional int64 argument = 2; }
message FunctionRequest { string name = 1; repeated Packed arguments = 2; }
message FunctionReply { Packed value = 1; Refusal refusal = 2; }
`;

/** Each remote procedure by its name in protocol 6: its messages, and its name in protocol 5 if that differs. */
export const PROCEDURES = {
  GetProviderSchema: ['Schemas', 'GetSchema'],
  GetResourceIdentitySchemas: ['Identities'],
  ValidateProviderConfig: ['CheckProvider', 'PrepareProviderConfig'],
  ValidateResourceConfig: ['Check', 'ValidateResourceTypeConfig'],
  ValidateDataResourceConfig: ['Check', 'ValidateDataSourceConfig'],
  ValidateEphemeralResourceConfig: ['Check'],
  ConfigureProvider: ['Configure', 'Configure'],
  UpgradeResourceState: ['Upgrade'],
  UpgradeResourceIdentity: ['UpgradeIdentity'],
  MoveResourceState: ['Move'],
  ReadResource: ['Read'],
  PlanResourceChange: ['Plan'],
  ApplyResourceChange: ['Apply'],
  ImportResourceState: ['Import'],
  ReadDataSource: ['ReadData'],
  OpenEphemeralResource: ['Open'],
  RenewEphemeralResource: ['Renew'],
  CloseEphemeralResource: ['Close'],
  CallFunction: ['Function'],
  StopProvider: ['Stop', 'Stop'],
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
  readonly type?: Uint8Array;
  readonly inside?: { readonly attributes?: readonly WireAttribute[]; readonly nesting?: number };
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

export interface WireParameter {
  readonly name?: string;
  readonly type: Uint8Array;
  readonly allowNull?: boolean;
  readonly allowUnknown?: boolean;
}

/** The messages that are held as bytes until they are needed. */
export interface Deferred {
  readonly Schema: WireSchema;
  readonly IdentitySchema: {
    readonly version?: number;
    readonly members?: readonly { readonly name: string; readonly type: Uint8Array }[];
  };
  readonly Signature: {
    readonly parameters?: readonly WireParameter[];
    readonly variadic?: WireParameter;
    readonly result: { readonly type: Uint8Array };
  };
}

export interface WireEntry {
  readonly name: string;
  readonly content?: Uint8Array;
}

export interface WireObject {
  readonly value?: Packed;
  readonly private?: Uint8Array;
  readonly identity?: { readonly value?: Packed };
}

/** The fields of all replies, of which each has a few. */
export interface Reply extends WireObject {
  readonly problems?: readonly WireProblem[];
  readonly requiresReplace?: readonly WirePath[];
  readonly lenient?: boolean;
  readonly objects?: readonly (WireObject & { readonly type: string })[];
  readonly renewAt?: { readonly seconds?: number; readonly nanos?: number };
  readonly refusal?: { readonly text?: string; readonly argument?: number };
  readonly provider?: WireSchema;
  readonly meta?: WireSchema;
  readonly offers?: { readonly planDelete?: boolean; readonly schemaOptional?: boolean; readonly move?: boolean };
  readonly managed?: readonly WireEntry[];
  readonly data?: readonly WireEntry[];
  readonly ephemeral?: readonly WireEntry[];
  readonly functions?: readonly WireEntry[];
  readonly identities?: readonly WireEntry[];
}
