// Valid texts of the languages that have no generator among their own tests. See `fromGrammar`.

export const hcl1 = {
  items: ['a = 1\n', '‹item›\n‹items›', '‹item›, # c\r\n‹items›', '/* c */‹item›\n'],
  item: ['a = 1', '‹key› = ‹value›', '‹key› ‹key› {\n‹items›}', '‹key› {}'],
  key: ['a', 'file.content', '"é\\n"', 'b-c'],
  value: [
    'true',
    '‹number›',
    '‹text›',
    '[‹value›, ‹value›,]',
    '{ ‹items› }',
    '<<-E\n  a\n  E\n',
    '<<E\r\n{{x}}\r\nE\n',
  ],
  number: ['1', '-0x1F', '0755', '1.5e-3'],
  text: ['""', '"a\\tb\\u00e9\\303\\251\\x41"', '"${f("a", {})} $${b}"'],
};

export const goTemplate = {
  text: [
    'a ',
    '‹text›‹text›',
    '{{‹pipeline›}}',
    ' {{- ‹pipeline› -}} {{/* c */}}',
    '{{$y := ‹pipeline›}}{{$y}}',
    '{{if ‹pipeline›}}‹text›{{else if ‹value›}}‹text›{{else}}‹text›{{end}}',
    '{{range $k, $v := ‹list›}}{{$k}}{{.}}‹text›{{else}}‹text›{{end}}',
    '{{with ‹pipeline›}}‹text›{{end}}',
    '{{template "t" ‹value›}}',
  ],
  pipeline: [
    '1',
    '‹value›',
    '‹pipeline› | ‹function›',
    '‹function› ‹value›',
    'printf "%‹verb›|%‹verb›" ‹value› ‹value›',
    'index ‹list› 0',
    'join "-" ‹list›',
    'eq ‹value› ‹value›',
    'or ‹value› ‹value›',
  ],
  function: ['print', 'println', 'not', 'html', 'js', 'urlquery', 'jsonify', 'len'],
  verb: ['v', '05d', '-8s', 'q', 'x', '+.2f', '8.3e', 't'],
  list: ['sample.a', '(sample).a', '(split "" "abc")'],
  value: ['1', '-2.5', '0x1F', "'a'", '"é\\n"', '`b`', 'true', '.', '$', 'sample', '‹list›', '(‹pipeline›)'],
};

export const jsonPath = {
  steps: ['', '‹step›', '‹step›‹steps›', '‹step›‹steps›'],
  step: ['.a', '.b', '..a', '.*', '[*]', '[0]', '[-1]', '[1:]', '[\'a\', "b"]', '[?(@.a)]', '[?(@‹step› ‹test›)]'],
  test: ['== 1', '!= "x"', "< 'y'", '>= -1.5', '== null'],
};

export const journal = {
  lines: ['', '‹line›\n‹lines›', '‹line›\n‹lines›', '‹line›\r\n'],
  line: [
    '{"kind":"checkpoint","digest":"00"}',
    '{"kind":"intent","key":"a.b","action":"delete"}',
    '{"kind":"intent","key":"a.b","action":"create","planned":‹resource›}',
    '{"kind":"result","key":"a.b","remove":["a.b[0]"],"put":[‹resource›]}',
    '0123456789abcdef {"torn',
  ],
  resource: [
    '{‹module›"mode":"managed","type":"a","name":"b","provider":"provider[\\"a.io/b/c\\"]","instances":[{‹field›"schema_version":0,"attributes":{"id":‹json›}}]}',
  ],
  module: ['', '"module":"module.m[\\"k\\"].module.n[0]",'],
  field: [
    '',
    '"index_key":1,',
    '"index_key":"é",',
    '"status":"tainted","deposed":"00aa11bb",',
    '"private":"e30=","dependencies":["a.c"],"create_before_destroy":true,',
    '"sensitive_attributes":[[{"type":"get_attr","value":"id"},{"type":"index","value":{"value":0,"type":"number"}}]],',
  ],
  json: ['null', '-1.5e3', '12345678901234567890', '"a\\u00e9"', '[‹json›,‹json›]', '{"k":‹json›}'],
};

export const yaml = {
  block: [
    'a: 1\n',
    '‹block›‹block›',
    'b: ‹flow› # c\n',
    'c:\n- ‹flow›\n- d: ‹flow›\n  e:\n    - - ‹scalar›\n',
    'f: |+\n  text\n\n   more\n',
    'g: >-\n  text\n  more\n',
    '? h\n: ‹flow›\n',
    '<<: {i: ‹scalar›}\n',
    'j: *a\n',
  ],
  flow: ['x', '‹scalar›', '‹scalar›', '[‹flow›, ‹flow›]', '{k: ‹flow›, "l": ‹flow›}', '&b [‹scalar›]'],
  scalar: [
    '~',
    'yes',
    '0644',
    '12:30',
    '-1.5e+3',
    '.inf',
    '2001-01-01',
    "'it''s'",
    '"a\\n\\u00e9\n  b"',
    '!!str 1',
    'a b',
  ],
};
