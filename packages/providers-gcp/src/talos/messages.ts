import protobuf from 'protobufjs';

/** The part of Talos's machine API that is used. Only field numbers and kinds go over the wire. */
const DECLARATIONS = `
syntax = "proto3";
message Origin { string error = 2; }
message Result { Origin origin = 1; }
message Applied { Origin origin = 1; repeated string warnings = 2; int32 mode = 3; }
message Partition { string label = 1; bool wipe = 2; }

message VersionRequest {}
message VersionReply { repeated Result results = 1; }
message ApplyConfigurationRequest { bytes data = 1; int32 mode = 4; bool dryRun = 5; }
message ApplyConfigurationReply { repeated Applied results = 1; }
message BootstrapRequest {}
message BootstrapReply { repeated Result results = 1; }
message ResetRequest { bool graceful = 1; bool reboot = 2; repeated Partition partitions = 3; }
message ResetReply { repeated Result results = 1; }
message KubeconfigRequest {}
message KubeconfigReply { Origin origin = 1; bytes data = 2; }
`;

export type Procedure = 'Version' | 'ApplyConfiguration' | 'Bootstrap' | 'Reset' | 'Kubeconfig';

/** Whichever of these the procedure has. */
export interface Result {
  readonly origin?: { readonly error?: string };
  readonly warnings?: readonly string[];
  readonly mode?: number;
  readonly data?: Uint8Array;
}

export class Messages {
  readonly #types = protobuf.parse(DECLARATIONS).root;

  encode(procedure: Procedure, fields: Record<string, unknown>): Uint8Array {
    return this.#types.lookupType(`${procedure}Request`).encode(fields).finish();
  }

  decode(procedure: Procedure, bytes: Uint8Array): Result[] {
    const type = this.#types.lookupType(`${procedure}Reply`);
    const reply: Result & { readonly results?: Result[] } = type.toObject(type.decode(bytes));
    return reply.results ?? [reply];
  }
}
