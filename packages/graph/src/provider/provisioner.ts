import type { Value } from '@clusterkit/hcl';
import type { Finding } from './finding.ts';
import type { Call, Environment } from './provider.ts';
import type { BlockSchema } from './schema.ts';

export interface ProvisionRequest {
  readonly config: Value;
  /** Null when there is no `connection` block. */
  readonly connection: Value;
  /** The machine resources, by instance address, from which the connection got this host address. */
  suppliersOf(host: string): readonly string[];
  /** Takes one line. The engine withholds it when the configuration holds a secret. */
  output(line: string): void;
}

export interface Provisioner {
  readonly schema: BlockSchema;
  readonly needsConnection: boolean;
  /** Any part of `config` may be unknown. */
  validate(config: Value, call: Call): void;
  run(request: ProvisionRequest, call: Call): Promise<void>;
}

export interface DeletedMachine {
  readonly address: string;
  /** Whether one of its attributes was this host address. */
  holds(host: string): boolean;
}

/** The provisioners of one run, which share their connections. */
export interface Provisioners {
  readonly types: ReadonlyMap<string, Provisioner>;
  readonly connectionSchema: BlockSchema;
  /** Called after each remote object is deleted, so that the host key of a replaced machine can be forgotten. */
  machineDeleted(machine: DeletedMachine): Promise<void>;
  /** Tries the login of a `connection` block, and changes nothing. */
  examine?(connection: Value, call: Call): Promise<readonly Finding[]>;
  close(): Promise<void>;
}

export type ProvisionersFactory = (context: {
  readonly directory: string;
  readonly env: Environment;
}) => Provisioners | Promise<Provisioners>;
