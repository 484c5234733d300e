// The pieces that every view is made of. Strings only ever become text nodes.

const overview = JSON.parse(document.getElementById('overview').textContent);
const kindTitles = new Map(overview.kinds);

/** `tag` may carry classes, as in `div.card.missed`. Children that are null or false are left out. */
function el(tag, ...children) {
  const [name, ...classes] = tag.split('.');
  const element = document.createElement(name);
  if (classes.length) element.className = classes.join(' ');
  for (const child of children.flat(Infinity)) {
    if (child !== null && child !== undefined && child !== false) element.append(child);
  }
  return element;
}

function having(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

const link = (route, ...children) => having(el('a', children), { href: `#/${route.join('/')}` });
const number = (value) => value.toLocaleString('en');
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
const section = (title, ...children) => el('section', el('h2', title), children);
const notice = (kind, text) => el(`p.notice.${kind}`, text);
const picture = (svg, alt) =>
  svg && having(el('img.plot'), { src: `data:image/svg+xml,${encodeURIComponent(svg)}`, alt });

/** Those that pass the test, and the others. */
const split = (items, test) => [items.filter(test), items.filter((item) => !test(item))];

function grouped(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return groups;
}

/** Rounded down, so that 100% means all. */
const percent = ({ covered, total }) => `${(Math.floor((covered * 1000) / total) / 10).toFixed(1)}%`;

function bar({ covered, total }) {
  const filled = el('span');
  filled.style.width = `${(100 * covered) / total}%`;
  return el('span.bar', filled);
}

function tile(figure, title, ...rest) {
  return el('div.tile', el('span.muted', title), el('strong', figure), rest);
}

const scoreTile = (score) =>
  tile(percent(score), score.title, bar(score), el('span.muted', `${number(score.covered)} of ${number(score.total)}`));

/** A column for `table` of the tallies that `tallyOf` finds in its rows. */
function tallyColumn(title, tallyOf) {
  const meter = (tally) =>
    el('span.meter', bar(tally), el('span', percent(tally)), el('span.muted', `${tally.covered}/${tally.total}`));
  return {
    title,
    cell: (row) => (tallyOf(row)?.total ? meter(tallyOf(row)) : el('span.muted', '–')),
    order: (row) => (tallyOf(row)?.total ? tallyOf(row).covered / tallyOf(row).total : 2),
  };
}

const countColumn = (title, count) => ({ title, cell: (row) => number(count(row)), order: count, isNumber: true });

/** Each column has a `title` and a `cell` function. One with an `order` function can be sorted by. */
function table(columns, rows) {
  const tag = (name, column) => (column.isNumber ? `${name}.number` : name);
  const made = rows.map((row) => [row, el('tr', columns.map((column) => el(tag('td', column), column.cell(row))))]);
  const body = el('tbody', made.map(([, element]) => element));
  const heads = columns.map((column) => {
    if (!column.order || rows.length < 2) return el(tag('th', column), column.title);
    const head = el(tag('th', column), el('button', column.title));
    head.firstChild.onclick = () => {
      const sign = head.ariaSort === 'ascending' ? -1 : 1;
      for (const other of heads) other.ariaSort = null;
      head.ariaSort = sign > 0 ? 'ascending' : 'descending';
      const compare = (a, b) => sign * ((a > b) - (a < b));
      made.sort(([a], [b]) => compare(column.order(a), column.order(b)));
      for (const [, element] of made) body.append(element);
    };
    return head;
  });
  return el('div.scroll', el('table', el('thead', el('tr', heads)), body));
}

/** Something that opens on request, and is only built then. */
function folded(summary, build) {
  const details = el('details', el('summary', summary));
  details.addEventListener('toggle', () => details.append(el('div', build())), { once: true });
  return details;
}

/** Buttons that each show another list. `choices` are pairs of a title and the items, and empty ones are left out. */
function chooser(choices, show) {
  const content = el('div');
  const buttons = choices
    .filter(([, items]) => items.length)
    .map(([title, items]) => {
      const button = el('button', title, el('span.count', number(items.length)));
      button.onclick = () => {
        for (const other of buttons) other.ariaPressed = other === button;
        content.replaceChildren(el('div', show(items)));
      };
      return button;
    });
  buttons[0]?.click();
  return [el('div.choices', buttons), content];
}
