// Restates gRPC services as a discovery document, for an API that publishes only its protocol buffers.
const SCALARS = {
  string: { type: 'string' },
  bytes: { type: 'string', format: 'byte' },
  bool: { type: 'boolean' },
  int32: { type: 'integer' },
  int64: { type: 'string', format: 'int64' },
  'google.protobuf.Timestamp': { type: 'string', format: 'google-datetime' },
  'google.protobuf.FieldMask': { type: 'string', format: 'google-fieldmask' },
  'google.protobuf.Any': { type: 'object', additionalProperties: { type: 'any' } },
};
const STANDARD_VERBS = /^(create|get|list|update|delete|import)(?=[A-Z])/;
const COMMON_PARAMETERS = ['$.xgafv', 'access_token', 'alt', 'fields', 'key', 'prettyPrint', 'quotaUser'];

const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

/** `root` is protobuf.js's JSON form; `rpcs` lists [service, rpc, its HTTP rule if the service has none for it]. */
export function documentFromProtos(root, { packageName, rpcs, ...header }) {
  const schemas = {};

  function find(name, scope) {
    for (let length = scope.length; length >= 0; length--) {
      const path = [...scope.slice(0, length), ...name.split('.')];
      const found = path.reduce((parent, step) => parent?.nested?.[step], root);
      if (found) return { path, found };
    }
    throw new Error(`No type ${name} in ${scope.join('.')}`);
  }

  function shape(type, scope) {
    if (SCALARS[type]) return SCALARS[type];
    const { path, found } = find(type, scope);
    if (found.values) return { type: 'string', enum: Object.keys(found.values) };
    const name = path.at(-1);
    if (!schemas[name]) {
      schemas[name] = { type: 'object' };
      schemas[name].properties = properties(found, path);
    }
    return { $ref: name };
  }

  function properties(message, path) {
    const described = Object.entries(message.fields).map(([name, field]) => {
      let result = shape(field.type, path);
      if (field.keyType) result = { type: 'object', additionalProperties: result };
      if (field.rule === 'repeated') result = { type: 'array', items: result };
      const behaviour = field.options?.['(google.api.field_behavior)'];
      const description = behaviour === 'INPUT_ONLY' ? 'Input only.' : '';
      return [
        name,
        { ...result, description, readOnly: behaviour === 'OUTPUT_ONLY', required: behaviour === 'REQUIRED' },
      ];
    });
    return Object.fromEntries(described);
  }

  const document = {
    ...header,
    schemas,
    parameters: Object.fromEntries(COMMON_PARAMETERS.map((name) => [name, {}])),
  };
  for (const [serviceName, rpcName, givenRule] of rpcs) {
    const { path: scope, found: service } = find(serviceName, packageName.split('.'));
    const rpc = service.methods[rpcName];
    const { body, ...rule } =
      givenRule ?? rpc.parsedOptions.find((option) => option['(google.api.http)'])['(google.api.http)'];
    const [[http, template]] = Object.entries(rule);
    const [binding, variable, pattern] = /\{([\w.]+)=([^}]+)\}/.exec(template);
    const parameter = camel(variable.split('.').at(-1));
    const flatPath = template.replace(binding, pattern.replace(/(\w+)\/\*/g, '$1/{$1Id}')).slice(1);
    const request = find(rpc.requestType, scope);
    const fields = properties(request.found, request.path);
    const query = Object.entries(fields)
      .filter(([name]) => body !== '*' && name !== parameter && name !== camel(body ?? ''))
      .map(([name, field]) => [name, { ...field, location: 'query' }]);
    const verb = rpcName[0].toLowerCase() + rpcName.slice(1);
    const segments = flatPath.split(':')[0].split('/').slice(1);
    let collection = document;
    for (const name of segments.filter((segment) => !segment.startsWith('{'))) {
      collection = (collection.resources ??= {})[name] ??= {};
    }
    (collection.methods ??= {})[http === 'patch' ? 'patch' : (STANDARD_VERBS.exec(verb)?.[1] ?? verb)] = {
      httpMethod: http.toUpperCase(),
      path: template.replace(binding, `{+${parameter}}`).slice(1),
      flatPath,
      parameters: Object.fromEntries(query),
      request: body && (body === '*' ? shape(rpc.requestType, scope) : fields[camel(body)]),
      response: shape(rpc.responseType, scope),
    };
  }
  return document;
}
