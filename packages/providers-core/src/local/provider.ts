import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { defineProvider, type Provider, type ProviderContext } from '@clusterkit/graph/provider';
import {
  boolType,
  boolValue,
  FunctionError,
  stringType,
  type HclFunction,
  type StringValue,
} from '@clusterkit/hcl/internal';
import { newestMajor } from '../pins.ts';
import { errorCode } from '../system-error.ts';
import { commandDataSource, ephemeralCommand } from './command.ts';
import { fileDataSource, localFile, localSensitiveFile } from './file.ts';

function directoryExists(directory: string): HclFunction {
  return {
    parameters: [{ name: 'path', type: stringType }],
    returns: boolType,
    call([path]) {
      try {
        if (statSync(resolve(directory, (path as StringValue).value)).isDirectory()) return boolValue(true);
      } catch (error) {
        const code = errorCode(error);
        if (code === 'ENOENT') return boolValue(false);
        throw new FunctionError(`cannot look at the path (${code})`, 0);
      }
      throw new FunctionError('the path exists, but is not a directory', 0);
    },
  };
}

export function provider(context: ProviderContext): Provider {
  const major = newestMajor(context, 'local', { 1: 4, 2: 9 });
  return defineProvider({
    resources: { local_file: localFile(major), local_sensitive_file: localSensitiveFile },
    dataSources: {
      local_command: commandDataSource,
      local_file: fileDataSource({ sensitive: false }),
      local_sensitive_file: fileDataSource({ sensitive: true }),
    },
    ephemerals: { local_command: ephemeralCommand },
    functions: { direxists: directoryExists(context.directory) },
  })(context);
}
