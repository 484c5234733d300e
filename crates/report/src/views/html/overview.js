// All files at a glance.

const MAX_MATCHING_FUNCTIONS = 50;

function alarmList(kind, alarms) {
  const item = ({ index, alarm }) => {
    const isInSource = alarm.line > 0 && alarm.file === overview.units[index].file;
    const route = isInSource ? [index, 'source', alarm.line] : alarm.kind === 'finding' ? [index, 'findings'] : [index];
    const place = alarm.line ? `${alarm.file}:${alarm.line}` : alarm.file;
    return el('li', link(route, el('code', place)), ` ${alarm.name} `, el('span.muted', alarm.detail.split('\n')[0]));
  };
  const list = folded(el('b', kindTitles.get(kind), el('span.count', alarms.length)), () => el('ul', alarms.map(item)));
  list.open = alarms.length <= 8;
  return el('div.card.missed', list);
}

function fileTable(units) {
  const scoreOf = (unit, criterion) => unit.scores.find((score) => score.criterion === criterion);
  const findings = (unit) => unit.alarms.filter((alarm) => alarm.kind === 'finding').length;
  const columns = [
    { title: 'file', cell: (unit) => link([unit.index], el('code', unit.file)), order: (unit) => unit.file },
    ...overview.scores.map(({ title, criterion }) => tallyColumn(title, (unit) => scoreOf(unit, criterion))),
    units.some((unit) => unit.tests) && countColumn('tests', (unit) => unit.tests),
    units.some(findings) && countColumn('findings', findings),
  ];
  return table(columns.filter(Boolean), units);
}

function matchingFunctions(units, matches) {
  const found = units.flatMap((unit) => unit.functions.filter(([name]) => matches(name)).map((own) => [unit, ...own]));
  const columns = [
    { title: 'function', cell: ([unit, name, line]) => lineLink(unit, line, el('code', name)) },
    { title: 'file', cell: ([unit]) => el('code', unit.file) },
  ];
  const rest = found.length - MAX_MATCHING_FUNCTIONS;
  return found.length > 0 && [table(columns, found.slice(0, MAX_MATCHING_FUNCTIONS)), rest > 0 && el('p.muted', `And ${number(rest)} more.`)];
}

function files(units) {
  const label = 'Find a file or a function';
  const search = having(el('input'), { type: 'search', placeholder: `${label}  ( / )`, 'aria-label': label });
  const results = el('div.stack');
  search.oninput = () => {
    const matches = (name) => name.toLowerCase().includes(search.value.trim().toLowerCase());
    const chosen = units.filter((unit) => matches(unit.file));
    const functions = search.value.trim() !== '' && matchingFunctions(units, matches);
    const found = [chosen.length > 0 && fileTable(chosen), functions].filter(Boolean).flat().filter(Boolean);
    results.replaceChildren(...(found.length ? found : [el('p.muted', 'Nothing matches.')]));
  };
  search.addEventListener('keydown', ({ key }) => {
    if (key === 'Enter') results.querySelector('a')?.click();
    if (key === 'Escape') search.blur();
  });
  search.oninput();
  return section('Files', search, results);
}

function questions(units) {
  const verdict = ({ command, alarms }) => {
    if (command === 'worst') return alarms.length ? [sign('missed'), 'over its limit'] : 'measured';
    return alarms.length ? [sign('missed'), 'broken'] : [sign('met'), 'no violation found'];
  };
  const columns = [
    { title: 'function', cell: (unit) => link([unit.index], el('code', unit.asked)) },
    { title: 'file', cell: (unit) => el('code', unit.file) },
    { title: 'question', cell: (unit) => [`${unit.command}: `, el('code', unit.question ?? 'its assertions')] },
    { title: 'result', cell: verdict },
  ];
  return section('Costs and properties', table(columns, units));
}

function overviewPage() {
  const units = overview.units.map((unit, index) => ({ ...unit, index }));
  const [asked, scored] = split(units, (unit) => unit.asked);
  const alarms = grouped(scored.flatMap(({ index, alarms }) => alarms.map((alarm) => ({ index, alarm }))), ({ alarm }) => alarm.kind);
  const tests = units.reduce((sum, unit) => sum + unit.tests, 0);
  return [
    el('h1', units.length ? counted(new Set(units.map((unit) => unit.file)).size, 'file') : 'There was nothing to measure'),
    el('div.tiles', overview.scores.map(scoreTile), tests > 0 && tile(number(tests), 'tests')),
    [...kindTitles.keys()].filter((kind) => alarms.has(kind)).map((kind) => alarmList(kind, alarms.get(kind))),
    asked.length > 0 && questions(asked),
    scored.length > 0 && files(scored),
  ];
}
