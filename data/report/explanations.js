/* global data, text, element, control, folded, withoutZeroTerms, unpackColumns */
/* exported metricOf, judgedOf, metricTrees, showDialog, explainMetric, explainPlainly, explainTree, metricNumber,
   figureNumber */
/* Numbers, and the dialog that explains the one that was clicked. */

function metricOf(kernel, key) {
  const row = kernel && kernel.metrics[key];
  if (!Array.isArray(row)) return null;
  const [shown, value, state, tree, peak, remarks, title, share, shareTree] = row;
  return {
    shown: text(shown),
    value,
    state: text(state),
    tree,
    peak,
    shareTree,
    remarks: text(remarks),
    title: text(title),
    share: text(share),
  };
}

/* The kernel with only the launches that its verdict rests on. */
const judgedOf = (kernel) => (kernel.judged ? {...kernel, metrics: kernel.judged, isPart: true} : kernel);

let nodeColumns = null;

function nodeAt(index) {
  nodeColumns = nodeColumns || {...unpackColumns(data.nodes), children: unpackColumns(data.children).node};
  const {end, children, ...texts} = nodeColumns;
  return {
    ...Object.fromEntries(Object.entries(texts).map(([key, column]) => [key, text(column[index])])),
    children: [...children.subarray(index && end[index - 1], end[index])],
  };
}

const isZeroNode = (index) => /^0( |$)/.test(nodeAt(index).value);

/* Only the top is unfolded. What has the class "zero" shows on request, in place of what has "nonzero". */
function treeView(index, depth = 0, isZeroTerm = false) {
  const {name, value, about, formula, withValues, note, children} = nodeAt(index);
  const computes = children.length > 1 || /[-+*/(]/.test(formula);
  const head = element(
    'code',
    {},
    element('b', {}, name),
    value && (value === 'missing' ? ' is missing' : ` = ${value}`),
  );
  const sums = ([names, numbers], style) =>
    element(
      'div',
      {class: style},
      names && element('code', {class: 'formula'}, `= ${names}`),
      numbers && numbers !== names && element('code', {}, `= ${numbers}`),
    );
  const body = () => {
    const short = withoutZeroTerms(formula, withValues);
    // A zero that is still in the short formula is a reason for the result, and stays.
    const named = short[0].split(/[^\w.$@[\]]+/),
      isDropped = (child) => short[0] !== formula && isZeroNode(child) && !named.includes(nodeAt(child).name);
    return [
      about && element('div', {class: 'faint'}, about),
      note && element('div', {class: 'note'}, note),
      computes && (short[0] === formula ? sums(short) : [sums(short, 'nonzero'), sums([formula, withValues], 'zero')]),
      children.map((child) => treeView(child, depth + 1, isDropped(child))),
    ];
  };
  const style = isZeroTerm ? 'tree zero' : 'tree';
  if (!children.length) return element('div', {class: `${style} leaf`}, head, body());
  return folded(head, body, {
    class: style,
    open: depth === 0 || (depth === 1 && !isZeroTerm && children.length < 6) ? '' : undefined,
  });
}

function showDialog(title, ...content) {
  const zeros = control('Zero terms', () => zeros.setAttribute('aria-pressed', dialog.classList.toggle('with-zeros')), {
    id: 'zeros',
    'aria-pressed': 'false',
  });
  const dialog = element(
    'dialog',
    {'aria-label': title, onclose: () => dialog.remove(), onclick: ({target}) => target === dialog && dialog.close()},
    element(
      'div',
      {class: 'bar'},
      element('h2', {}, title),
      zeros,
      control('Close', () => dialog.close(), {id: 'close', autofocus: ''}),
    ),
    element('div', {class: 'body'}, content),
  );
  document.body.append(dialog);
  dialog.showModal();
}

const explainTree = (title, tree) => showDialog(title, treeView(tree));

const explainPlainly = (title, ...lines) =>
  showDialog(
    title,
    lines.map((line) => line && element('p', {}, line)),
  );

const metricTrees = (kernel, keys) =>
  keys
    .map((key) => metricOf(kernel, key))
    .filter(Boolean)
    .map((metric) => [
      [metric.tree, metric.peak, metric.shareTree].filter((tree) => tree >= 0).map((tree) => treeView(tree)),
      metric.remarks && element('p', {class: 'faint'}, metric.remarks),
    ]);

function explainMetric(kernel, keys, lead) {
  const first = keys.map((key) => metricOf(kernel, key)).find(Boolean);
  showDialog(
    (first && first.title) || keys[0],
    element('p', {class: 'name faint'}, `${kernel.rank}  ${kernel.shortName}`),
    lead && element('p', {}, lead),
    kernel.isPart &&
      element('p', {}, "The kernel's launches differ clearly. This is about those with most of its time."),
    metricTrees(kernel, keys),
  );
}

/* `shown` stands in for the metric's own value where the number is derived from it. */
function metricNumber(kernel, key, shown, lead) {
  const metric = metricOf(kernel, key);
  if (!metric) return element('span', {class: 'faint'}, shown || '-');
  return element(
    'button',
    {class: `number ${metric.state}`, 'data-key': key, onclick: () => explainMetric(kernel, [key], lead)},
    shown || metric.shown,
  );
}

function figureNumber(kernel, name) {
  const [shown, , tree] = kernel.figures[name];
  return element('button', {class: 'number', onclick: () => explainTree(kernel.shortName, tree)}, shown);
}
