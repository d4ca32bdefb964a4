/* global data, text, address, chosenKernel, element, card, control, link, remark, counted, toned, swatch, cutName,
   goTo, goToKernel, arrowKeys, pathLinks, keyHint */
/* exported baseName, flameCard, flameLink, launchedFrom, launchingLine, zoomInOtherRun */
/* The flame graph: GPU time from the code that launched it down to the kernels. */

const FLAME_ROW_PIXELS = 24;
const NARROWEST_BAR = 0.15; // in % of the width
const baseName = (path) => path.slice(path.lastIndexOf('/') + 1);

function unpackFlame(run, flame) {
  const nodes = [];
  for (const [parent, kind, name, place, kernel, share, launches, ...texts] of flame.nodes) {
    const [time, shareText, bound, boundShare, code] = texts.map(text);
    const node = {
      index: nodes.length,
      parent: nodes[parent],
      children: [],
      share,
      launches,
      time,
      shareText,
      bound,
      boundShare,
    };
    node.kind = ['caller', 'kernel', 'copy'][kind];
    node.kernel = run.kernels[kernel];
    node.place = text(place);
    node.code = code;
    node.name = node.kernel ? node.kernel.shortName : [baseName(node.place), text(name)].filter(Boolean).join(' ');
    if (flame.by === 'module' && node.name === '*') node.name = 'repeated layers';
    if (node.parent) node.parent.children.push(node);
    nodes.push(node);
  }
  return nodes;
}

function flamesOf(side) {
  const run = data.runs[side];
  for (const flame of run.flames) flame.tree = flame.tree || unpackFlame(run, flame);
  return run.flames;
}

const pathToNode = (node) => (node ? [...pathToNode(node.parent), node] : []);

/* Unless the address says, the first grouping that has names for most of the time. */
function shownFlame(side) {
  const flames = flamesOf(side),
    isTelling = ({tree}) => !tree[0].children.some(({name, share}) => name.startsWith('(') && share > 50);
  return flames.find(({by}) => by === address.get('by')) || flames.find(isTelling) || flames[0];
}

function zoomedNode({tree}) {
  const node = /^\d+$/.test(address.get('zoom')) && tree[Number(address.get('zoom'))];
  return node && node.children.length ? node : tree[0];
}

/* The address's part that shows the same code in the other run, or as near to it as that run has. */
function zoomInOtherRun(side) {
  const own = shownFlame(side),
    other = own && flamesOf(1 - side).find(({by}) => by === own.by);
  if (!other) return {zoom: ''};
  let node = other.tree[0];
  for (const {name} of pathToNode(zoomedNode(own)).slice(1)) {
    const child = node.children.find((each) => each.name === name);
    if (!child) break;
    node = child;
  }
  return {by: own.by, zoom: node.index || ''};
}

/* From a finding on the run to the kernels of its line or operator, if that launched any. */
function flameLink(side, finding) {
  const place = text(finding.place),
    {operator} = finding;
  const flame = flamesOf(side).find(({by}) => by === (place ? 'line' : 'operator'));
  const node = flame && flame.tree.find((each) => (place ? each.place === place : each.name === operator));
  return node && link(node.name, () => goTo('code', {by: flame.by, zoom: node.index}), {class: 'go name'});
}

/* The line of the user's code that launched the largest part of the kernel's time, as a link to it in the flame graph.
   That is the line to change where the kernel is a library's. */
function launchingLine(side, kernel) {
  const flame = flamesOf(side).find(({by}) => by === 'line'),
    [leaf, ...others] = flame ? flame.tree.filter((node) => node.kernel === kernel) : [],
    node = pathToNode(leaf).findLast(({place}) => place);
  if (!node) return null;
  const lead = others.length ? `${leaf.time} of it launched` : 'Launched';
  return link(
    [element('span', {}, `${lead} at ${baseName(node.place)}`), element('span', {}, node.code)],
    () => goTo('code', {by: 'line', zoom: node.index}),
    {class: 'go name quoted launched'},
  );
}

/* For each grouping, the place that launched most of the kernel's time. */
function launchedFrom(side, kernel) {
  const rows = flamesOf(side).map(({by, tree}) => {
    const [leaf, ...others] = tree.filter((node) => node.kernel === kernel);
    if (!leaf || (by === 'range' && pathToNode(leaf)[1].name.startsWith('('))) return null;
    const names = pathToNode(leaf.parent)
      .slice(1)
      .map(({name}) => name);
    return [
      element('dt', {class: 'faint'}, `By ${by}`),
      element(
        'dd',
        {},
        link(
          (names.length > 4 ? ['…', ...names.slice(-4)] : names).join(' › '),
          () => goTo('code', {by, zoom: leaf.parent.index}),
          {
            class: 'go name',
          },
        ),
        element(
          'span',
          {class: 'faint'},
          ` ${leaf.time}`,
          others.length > 0 && `, and less from ${counted(others.length, 'other place')}`,
        ),
      ),
    ];
  });
  return rows.some(Boolean) && [element('h3', {}, 'Launched from'), element('dl', {id: 'callers'}, rows)];
}

/* Row by row from the top, which is the order that the arrow keys follow. */
function layOutFlame(zoomed) {
  const rows = pathToNode(zoomed).map((node) => [{node, left: 0, width: 100}]);
  for (;;) {
    const row = [];
    for (const above of rows[rows.length - 1]) {
      let {left} = above;
      for (const node of above.node.children) {
        const width = (100 * node.share) / zoomed.share;
        if (width >= NARROWEST_BAR) row.push({node, left, width});
        left += width;
      }
    }
    if (!row.length) return rows;
    rows.push(row);
  }
}

const flameTone = (node) => (node.kind === 'copy' || !node.launches ? 'cause-copy' : node.bound);

function describeFlameNode(node) {
  const isBound = node.launches > 0 && node.bound !== 'unknown';
  const facts = [
    `${node.time}, ${node.shareText} of all`,
    node.launches > 0 && counted(node.launches, 'launch', 'launches'),
    isBound &&
      (node.kind === 'kernel' ? `${node.bound}-bound` : `${node.boundShare} of it in ${node.bound}-bound kernels`),
    node.kind === 'kernel' && !node.kernel && 'too far down the list to have details',
  ];
  return [
    element(
      'div',
      {class: 'name'},
      element('b', {}, node.place ? node.name.replace(baseName(node.place), () => node.place) : node.name),
    ),
    element('div', {}, facts.filter(Boolean).join(' · '), node.code && [' · ', element('code', {}, node.code)]),
  ];
}

function flameCaveats(run, flame) {
  return remark(
    `Widths are the GPU time of all ${run.filter ? 'selected ' : ''}launches and copies`,
    run.hasStartUp ? ', start-up included; --steps steady leaves that out.' : '.',
    run.hasOverlap && ' Kernels that overlap each count in full.',
    flame.omitted > 0 && ` The ${counted(flame.omitted, 'smallest bar is', 'smallest bars are')} left blank.`,
    run.flames[0].by === 'range' && ` ${HOW_TO_GET_CALLERS}`,
  );
}

const HOW_TO_GET_CALLERS =
  "The recording does not say which module, operator or line launched each kernel. 'rafter profile' records that " +
  'unless --no-stacks is given, and so does torch.profiler with with_stack=True.';

function flameCard(side) {
  const run = data.runs[side];
  if (!run.flames.length) return card('code', 'Code', remark(HOW_TO_GET_CALLERS));
  const graph = element('div', {class: 'flame', role: 'group', 'aria-label': 'Flame graph'}),
    reading = element('div', {class: 'reading', 'aria-live': 'polite'}),
    notes = element('div', {}),
    settle = arrowKeys(graph);
  const groupings = run.flames.map(({by}) =>
    control(by, () => address.go({by, zoom: '', at: 'code'}), {'data-by': by}),
  );
  const read = (node) => reading.replaceChildren(...describeFlameNode(node));
  let bars = new Map();

  function open(node) {
    if (node.kernel) goToKernel(side, node.kernel);
    else if (node.children.length) address.go({by: shownFlame(side).by, zoom: node.index || '', at: 'code'});
  }

  function barOf({node, left, width}, depth, zoomDepth) {
    const isAround = depth < zoomDepth;
    const attributes = {
      class: `${node.kind}${isAround ? ' around' : ''}`,
      style: `left: ${left}%; width: ${width}%; top: ${depth * FLAME_ROW_PIXELS}px; ${toned(flameTone(node))}`,
      'aria-label': `${node.name}, ${node.time}`,
      onclick: () => open(node),
      onfocus: () => read(node),
      onpointerenter: () => read(node),
    };
    const name = node.kind === 'kernel' ? cutName(node.name) : element('span', {}, node.name);
    return [node, element('button', attributes, width > 2 && [name, element('small', {}, node.time)])];
  }

  function markKernel() {
    const kernel = address.get('kernel') && chosenKernel(side);
    for (const [node, bar] of bars) bar.classList.toggle('chosen', node.kernel === kernel);
  }

  function draw() {
    const flame = shownFlame(side),
      zoomed = zoomedNode(flame),
      rows = layOutFlame(zoomed),
      hadFocus = graph.contains(document.activeElement);
    const zoomDepth = pathToNode(zoomed).length - 1;
    bars = new Map(rows.flatMap((row, depth) => row.map((place) => barOf(place, depth, zoomDepth))));
    graph.style.height = `${rows.length * FLAME_ROW_PIXELS}px`;
    graph.replaceChildren(...bars.values());
    for (const button of groupings) button.setAttribute('aria-pressed', button.dataset.by === flame.by);
    const tones = [...new Set([...bars.keys()].map(flameTone))];
    const title = (tone) => ({'cause-copy': 'copy or memset', unknown: 'bound unknown'})[tone] || `${tone}-bound`;
    notes.replaceChildren(
      element(
        'div',
        {class: 'keyed'},
        tones.map((tone) => element('span', {}, swatch(tone), title(tone))),
      ),
      flameCaveats(run, flame),
    );
    markKernel();
    read(zoomed);
    settle(bars.get(zoomed));
    if (hadFocus) bars.get(zoomed).focus({preventScroll: true});
  }

  graph.addEventListener('pointerleave', () => read(zoomedNode(shownFlame(side))));
  graph.addEventListener('keydown', ({key}) => {
    const {parent} = zoomedNode(shownFlame(side));
    if (key === 'Escape' && parent) open(parent);
  });
  address.watch(graph, ['by', 'zoom'], draw);
  address.watch(graph, ['kernel'], markKernel);
  draw();
  return card(
    'code',
    'Which code launches the kernels',
    element(
      'span',
      {class: 'group', role: 'group', 'aria-label': 'Group by'},
      element('span', {class: 'faint'}, 'By'),
      groupings,
    ),
    graph,
    reading,
    notes,
    keyHint([
      ['Click Enter', 'zoom in, or open a kernel'],
      ['← ↑ ↓ →', 'move'],
      ['Esc', 'zoom out'],
    ]),
    pathLinks([run.step && run.step.hasSteps ? 'The step' : 'The run', 'step'], ['All kernels', 'kernels']),
  );
}
