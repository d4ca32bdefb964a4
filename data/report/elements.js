/* global nameForks */
/* exported data, text, element, graphic, toned, badge, table, card, control, choice, link, remark, counted,
   cutName, swatch, stackedBar, folded */
/* Building blocks. Text only ever enters the page as text nodes. */

const data = JSON.parse(document.getElementById('data').textContent);
const text = (index) => data.strings[index];

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) node.addEventListener(name.slice(2), value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

/* A line must not break after the dashes of a flag, or between a number and its unit. */
const unbroken = (words) =>
  words
    .split(/(--steps steady|\B--[a-z][a-z-]*|\d[\d.,]{0,20} (?:%|(?:[num]?s|MHz|[kMGTP]?(?:B|FLOP)(?:\/s)?)\b))/)
    .map((part, at) => (at % 2 ? element(part[0] === '-' ? 'code' : 'span', {class: 'unbroken'}, part) : part));

function element(tag, attributes, ...children) {
  const isProse = (child) => (tag === 'p' || tag === 'summary') && typeof child === 'string';
  const content = children.flat(Infinity).map((child) => (isProse(child) ? unbroken(child) : child));
  return fill(document.createElement(tag), attributes, content);
}

const graphic = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

const toned = (name) => `--tone: var(--${name})`;
const badge = (bound) => element('span', {class: 'badge', style: toned(bound)}, bound);
const control = (label, onclick, attributes) => element('button', {class: 'control', onclick, ...attributes}, label);

function choice(label, options, onchange) {
  const select = element(
    'select',
    {'aria-label': label, onchange: () => onchange(select.value)},
    options.map(([value, title]) => element('option', {value}, title)),
  );
  return select;
}

const link = (label, onclick, attributes) => element('button', {class: 'go', onclick, ...attributes}, label);
const remark = (...content) => element('p', {class: 'faint'}, content);
const counted = (count, one, many = `${one}s`) => `${count.toLocaleString('en')} ${count === 1 ? one : many}`;
const swatch = (tone) => element('span', {class: 'swatch', style: toned(tone)});

let kernelForks = null;

/* Kernels' names share long beginnings. So where room is short, the words in which a name parts from the most similar
   one stay. What follows them gives way first, and then what comes before them. */
function cutName(name) {
  kernelForks = kernelForks || nameForks(data.runs.flatMap(({kernels}) => kernels.map(({shortName}) => shortName)));
  const fork = kernelForks.get(name) || 0,
    shared = name.slice(0, fork),
    [lead] = shared.match(/(?<=[<_, ])[^<]{0,12}$/u) || shared.match(/.{0,4}$/su),
    start = fork - lead.length,
    end = fork + name.slice(fork).match(/^(?:.{0,12}$|.{0,10})/su)[0].length;
  const parts = start < 10 ? [name] : [name.slice(0, start), name.slice(start, end), name.slice(end)];
  return element(
    'span',
    {class: 'cut'},
    parts.map((part) => part && element('span', {}, part)),
  );
}

/* parts: [width in %, tone, tooltip]. */
const stackedBar = (parts) =>
  element(
    'div',
    {class: 'stack'},
    parts.map(([width, tone, title]) => element('span', {style: `width: ${width}%; ${toned(tone)}`, title})),
  );

/* What is folded away is built when it is first opened. */
function folded(summary, build, attributes) {
  const view = element('details', {...attributes}, element('summary', {}, summary));
  const unfold = () => view.children.length === 1 && fill(view, {}, [build()]);
  if (view.open) unfold();
  return fill(view, {ontoggle: unfold}, []);
}

function card(id, title, controls, ...content) {
  const heading = element('h2', {tabindex: -1}, title);
  return element('section', {id}, element('div', {class: 'bar'}, heading, controls), content);
}

/* columns: [title, class]; rows: lists of cells. */
function table(columns, rows) {
  const row = (tag, cells) =>
    element(
      'tr',
      {},
      cells.map((cell, at) => element(tag, {class: columns[at][1]}, cell)),
    );
  return element(
    'table',
    {},
    element(
      'thead',
      {},
      row(
        'th',
        columns.map(([title]) => title),
      ),
    ),
    element(
      'tbody',
      {},
      rows.map((cells) => row('td', cells)),
    ),
  );
}
