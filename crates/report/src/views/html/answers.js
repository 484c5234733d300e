// What `worst` and `falsify` found.

function duration(nanoseconds) {
  const [size, unit] = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs']].find(([size]) => nanoseconds >= size) ?? [1, 'ns'];
  return `${(nanoseconds / size).toFixed(size > 1 ? 1 : 0)} ${unit}`;
}

function costTable({ costs, sizes }) {
  const figure = (value, isCutOff) => (value === undefined ? '–' : `${isCutOff ? 'over ' : ''}${number(value)}`);
  const columns = [
    { title: 'size', cell: ([at]) => number(at.size) },
    ...costs.flatMap((cost) => [
      { title: cost === 'steps' ? cost : `${cost} bytes`, cell: ([, input]) => el('b', figure(input.costs[cost], input.unfinished)) },
      { title: 'typical', cell: ([at]) => figure(at.typical[cost]) },
    ]),
    { title: 'time at -O2', cell: ([, input]) => (input.nanoseconds === null ? '–' : duration(input.nanoseconds)) },
  ].map((column) => ({ ...column, isNumber: true }));
  columns.push({ title: 'input', cell: ([, input]) => folded(el('span.test', input.test), () => listing(input.code)) });
  return table(columns, sizes.flatMap((at) => at.inputs.map((input) => [at, input])));
}

function extremeInput(unit, size, input) {
  const hotColumns = [
    countColumn('steps', (hot) => hot.steps),
    { title: 'place', cell: (hot) => lineLink(unit, hot.line) },
    { title: 'code', cell: (hot) => el('code', hot.text) },
  ];
  return [
    section(
      `The input at size ${size}`,
      listing(input.code),
      needed(input.needs),
      input.unfinished && notice('partial', 'The call was stopped, and takes more steps than are given.'),
      Object.entries(input.growth).map(([name, growth]) => el('p', 'With the length of ', el('code', name), ` alone, the growth of its steps is ${growth}.`)),
      writtenFile(unit, unit.test_file, 'The tests are in'),
    ),
    input.hottest.length > 0 && section('Its hottest lines', table(hotColumns, input.hottest)),
  ];
}

function worstSummary(unit, worst) {
  const [word, bound] = worst.best ? ['best', 'an upper'] : ['worst', 'a lower'];
  const { size, inputs = [] } = worst.sizes.at(-1) ?? {};
  const costTile = (cost) => {
    const figures = inputs.map((input) => input.costs[cost]).filter((figure) => figure !== undefined);
    const over = inputs.some((input) => input.unfinished) ? 'over ' : '';
    const growth = worst.growth[cost] && el('span.muted', `growth: ${worst.growth[cost]}`);
    return figures.length > 0 && tile(over + number((worst.best ? Math.min : Math.max)(...figures)), `${cost} at size ${size}`, growth);
  };
  const limit = `${worst.exceeds_limit ? 'An input exceeds' : 'No input was seen to exceed'} the limit of ${number(worst.limit ?? 0)}.`;
  return [
    worst.limit !== null && notice(worst.exceeds_limit ? 'missed' : 'met', limit),
    el('div.tiles', worst.costs.map(costTile)),
    el('p', `This is ${bound} bound on the ${word} case from ${counted(unit.runs, 'run')}, and no proof.`),
    section(`The ${word} observed cost`, costTable(worst), picture(unit.texts.get(worst.plot), 'The cost for each size')),
    inputs.length > 0 && extremeInput(unit, size, inputs[0]),
  ];
}

function falsificationSummary(unit, result) {
  const { violation, margin } = result;
  const claims = el(
    'dl',
    result.property && [el('dt', 'Property'), el('dd', el('code', result.property))],
    result.assumptions.map((text) => [el('dt', 'Assuming'), el('dd', el('code', text))]),
    result.asserts && [el('dt', 'Assertions'), el('dd', 'count as properties')],
    result.steps && [el('dt', 'Steps'), el('dd', `up to ${number(result.steps)}`)],
  );
  if (!violation) {
    const edge = margin < 1e-307 ? '0: a run held exactly on the edge' : Number(margin?.toPrecision(5));
    const closest = margin === null ? '' : ` The smallest margin was ${edge}.`;
    return [notice('met', `No violation was found in ${counted(unit.runs, 'run')}. This is no proof.${closest}`), claims];
  }
  const what = violation.assertion_line ? ['The assertion on ', lineLink(unit, violation.assertion_line), ' fails'] : 'The property is broken';
  const columns = [
    { title: 'term', cell: ([name]) => el('code', name) },
    { title: 'value', cell: ([, value]) => el('code', value) },
  ];
  return [
    notice('missed', [what, ` ${result.steps ? 'at step' : 'by call'} ${number(violation.steps)}.`]),
    claims,
    needed(violation.needs),
    violation.values.length > 0 && section('At that point', table(columns, violation.values)),
    section(
      'The run',
      picture(unit.texts.get(violation.plot), 'The inputs and terms at each step'),
      writtenFile(unit, unit.test_file, 'The failing test is'),
      el('p', 'The trace is ', el('code', violation.trace)),
    ),
  ];
}
